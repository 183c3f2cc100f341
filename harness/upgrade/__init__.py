"""`initlab bugs --kube`: which known bugs a version has, what an upgrade changes, and for which workloads."""
