"""Reach a node, talk to its container runtime, and stage faults on it."""
