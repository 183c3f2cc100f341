"""The `local` provider: real binaries as processes in private namespaces."""
