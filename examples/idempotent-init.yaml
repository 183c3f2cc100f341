# The count-file pod, made safe: its init container finds its work done, and says so with exit code 0.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: idempotent-init
spec:
  selector:
    matchLabels: {app: idempotent-init}
  template:
    metadata:
      labels: {app: idempotent-init}
    spec:
      initContainers:
        - name: init
          image: busybox:1.35
          command: [sh, -c, "[ -e /work/count ] || echo 1 > /work/count"]
          volumeMounts:
            - {name: work, mountPath: /work}
      containers:
        - name: app
          image: busybox:1.35
          command: [sleep, "86400"]
          volumeMounts:
            - {name: work, mountPath: /work}
      volumes:
        - {name: work, emptyDir: {}}
