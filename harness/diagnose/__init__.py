"""What a pod's status says about its init containers."""
