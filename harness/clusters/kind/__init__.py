"""The `kind` provider: a node as a Docker container."""
