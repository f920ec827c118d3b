# An ASP.NET Core service with longpole beside it. They share one folder, which has the runtime's diagnostics socket,
# and one user id. longpole needs no capability, and cannot see the service's processes or its other files.
#
#   kubectl create secret generic longpole --from-literal "token=$(head -c 24 /dev/urandom | base64)"
#   kubectl apply --filename dotnet.yaml    # after setting the two images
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
    socket = "/diagnostics"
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
        runAsUser: 1654 # That of "app" in the .NET images. Only its owner can open the socket.
        runAsGroup: 1654
        fsGroup: 1654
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
            - { name: diagnostics, mountPath: /diagnostics, readOnly: true }
      containers:
        - name: shop
          image: shop
          ports:
            - { name: http, containerPort: 8080 }
          volumeMounts:
            - { name: diagnostics, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: shop-longpole } }
        - { name: token, secret: { secretName: longpole, defaultMode: 0440 } }
        # Gone with the pod. To keep snapshots, use a persistent volume, or upload them with on_snapshot.
        - { name: snapshots, emptyDir: { sizeLimit: 2Gi } }
        - { name: diagnostics, emptyDir: {} }
