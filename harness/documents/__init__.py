"""Read the YAML and JSON that users hand us, as kubectl would, and within limits."""
