"""Providers: each starts a cluster and hands back the way to reach it."""
