# PostgreSQL behind a Service, and an app whose init container migrates it. docs/developers.md walks through it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: migration
data:
  migrate.sql: |
    CREATE TABLE IF NOT EXISTS credits (customer text, amount int);
    INSERT INTO credits SELECT 'first', 100;
---
apiVersion: v1
kind: Service
metadata:
  name: db
spec:
  selector: {app: db}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      securityContext: {runAsUser: 999, fsGroup: 999}
      containers:
        - name: db
          image: postgres:15
          env: [{name: PGDATA, value: /data/pg}]
          command:
            - sh
            - -ec
            - |
              [ -d "$PGDATA" ] || { initdb --no-sync; echo 'host all all all trust' >> "$PGDATA/pg_hba.conf"; }
              exec postgres -h '*' -k /tmp
          readinessProbe:
            tcpSocket: {port: 5432}
            periodSeconds: 2
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      initContainers:
        - name: migrate
          image: postgres:15
          env: &database
            - {name: PGHOST, value: db.default.svc.cluster.local}
            - {name: PGUSER, value: postgres}
          command: [sh, -ec, "until pg_isready; do sleep 1; done; psql -v ON_ERROR_STOP=1 -f /sql/migrate.sql"]
          volumeMounts: [{name: sql, mountPath: /sql}]
      containers:
        - name: shop
          image: postgres:15
          env: *database
          command: [sleep, "86400"]
      volumes:
        - {name: sql, configMap: {name: migration}}
