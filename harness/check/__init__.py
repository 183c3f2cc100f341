"""Whether a user's own workload survives its init containers running again."""
