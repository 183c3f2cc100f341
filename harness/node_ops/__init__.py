"""Reach a node, talk to its container runtime, and inject faults on it."""
