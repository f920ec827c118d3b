# A Go service with longpole beside it. The service serves net/http/pprof on localhost:6060.
#
#   kubectl create secret generic longpole --from-literal "token=$(head -c 24 /dev/urandom | base64)"
#   kubectl apply --filename go.yaml    # after setting the two images
#
# A pod gets traffic only while every container in it is ready. So the sidecar has no probes and never exits, and its
# config and secret are optional. docs/install.md says what Kubernetes leaves of the risk.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-longpole
data:
  longpole.toml: |
    out = "/snapshots"
    max_disk = "1GiB"
    max_memory = "128MiB"
    # IPv4 and IPv6. The service must not use this port, which is also that of OpenTelemetry's Prometheus exporter.
    listen = "[::]:9464"
    token_file = "/secrets/token"
    slower_than = "1s"
    # The default seccomp profile refuses perf_event_open, and counters need no privilege.
    host = "counters"
    # Snapshots go with the pod. To upload them, use the image from `docker build --target upload`, and:
    # on_snapshot = "/upload"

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
      # With this and the same user id, longpole sees CPU throttling. Each container can then also read the other's
      # files and environment. Without it, all else works.
      shareProcessNamespace: true
      containers:
        - name: shop
          image: shop
          ports:
            - { name: http, containerPort: 8080 }
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532 # Any, if it is longpole's too.
            runAsGroup: 65532
        # After the service, and not an init container, so that the service starts without waiting for it.
        - name: longpole
          image: longpole
          args: [record, --supervise, --config, /config/longpole.toml, --json]
          env:
            - { name: TMPDIR, value: /tmp }
            - { name: XDG_CACHE_HOME, value: /tmp }
          ports:
            - { name: longpole, containerPort: 9464 }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            # Far above max_memory: at this limit the container is killed, and the pod is unready until it is back.
            limits: { cpu: "1", memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: snapshots, mountPath: /snapshots }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: shop-longpole, optional: true } }
        - { name: secrets, secret: { secretName: longpole, optional: true } }
        # No sizeLimit, since passing one evicts the whole pod. max_disk bounds the snapshots.
        - { name: snapshots, emptyDir: {} }
        - { name: scratch, emptyDir: {} }
