# A Go service with longpole beside it. The service serves net/http/pprof on localhost:6060.
#
#   kubectl create secret generic longpole --from-literal "token=$(head -c 24 /dev/urandom | base64)"
#   kubectl apply --filename go.yaml    # after setting the two images
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-longpole
data:
  longpole.toml: |
    out = "/snapshots"
    max_disk = "1GiB"
    max_memory = "128MiB"
    listen = "0.0.0.0:9464"
    token_file = "/secrets/token"
    slower_than = "1s"

    [[target]]
    name = "shop"
    url = "localhost:6060"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 3
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      # As an init container that stays, longpole outlives the service, and saves its last seconds. Before
      # Kubernetes 1.29, move it to `containers` and drop its restartPolicy.
      initContainers:
        - name: longpole
          image: longpole
          args: [record, --config, /config/longpole.toml, --json]
          restartPolicy: Always
          ports:
            - { name: longpole, containerPort: 9464 }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { cpu: "1", memory: 384Mi }
          # There is no readiness probe: a busy recorder must not take the pod out of service.
          startupProbe:
            httpGet: { path: /healthz, port: longpole }
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: longpole }
            periodSeconds: 20
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: token, mountPath: /secrets, readOnly: true }
            - { name: snapshots, mountPath: /snapshots }
      containers:
        - name: shop
          image: shop
          ports:
            - { name: http, containerPort: 8080 }
      volumes:
        - { name: config, configMap: { name: shop-longpole } }
        - { name: token, secret: { secretName: longpole, defaultMode: 0440 } }
        # Gone with the pod. To keep snapshots, use a persistent volume, or upload them with on_snapshot.
        - { name: snapshots, emptyDir: { sizeLimit: 2Gi } }
