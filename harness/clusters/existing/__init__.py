"""The `existing` provider: the user's own cluster, which initlab treats as a guest would."""
