"""Remove a node's exited containers without making any run again."""
