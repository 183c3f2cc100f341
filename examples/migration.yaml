apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  initContainers:
    - name: migrate
      image: busybox:1.35
      command: [sh, -c, "echo migrate >> /ledger/runs; mkdir /ledger/column"]
      volumeMounts:
        - {name: ledger, mountPath: /ledger}
  containers:
    - name: app
      image: busybox:1.35
      command: [sleep, "86400"]
      volumeMounts:
        - {name: ledger, mountPath: /ledger}
  volumes:
    - {name: ledger, emptyDir: {}}
