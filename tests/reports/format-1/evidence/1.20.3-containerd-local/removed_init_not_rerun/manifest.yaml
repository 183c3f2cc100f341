apiVersion: v1
kind: Pod
metadata:
  name: count-file-init
  namespace: initlab-removed-init-not-rerun-47bd7c
spec:
  terminationGracePeriodSeconds: 1
  initContainers:
  - name: init
    image: busybox:1.35
    command:
    - sh
    - -c
    - "echo init | tee -a /ledger/runs\nif [ -e /ledger/count ]; then\n  echo \"the\
      \ count file is there already\"\n  exit 1\nfi\necho 1 > /ledger/count\n"
    volumeMounts:
    - name: ledger
      mountPath: /ledger
    - name: initlab-sync
      mountPath: /.initlab
  containers:
  - name: app
    image: busybox:1.35
    command:
    - sh
    - -c
    - 'echo app | tee -a /ledger/runs

      exec sleep 86400

      '
    volumeMounts:
    - name: ledger
      mountPath: /ledger
    - name: initlab-sync
      mountPath: /.initlab
  volumes:
  - name: ledger
    emptyDir: {}
  - name: initlab-sync
    downwardAPI:
      items:
      - path: annotations
        fieldRef:
          fieldPath: metadata.annotations
