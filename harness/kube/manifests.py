BUSYBOX = "busybox:1.35"
