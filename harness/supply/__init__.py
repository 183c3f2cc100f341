"""Fetch, verify and cache Kubernetes binaries, the files of a node, and images."""
