"""Pods in users' manifests: the objects of an input, and the pod specs in any of them."""
