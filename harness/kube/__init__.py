"""The Kubernetes API: manifests, pods, jobs, waiting and the timeline."""
