# The image with the operator and the runner. Unless the repository below names a registry, build
# it from Collider's Dockerfile, and push it where your nodes can pull it.
image:
  repository: collider
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# For the operator's own pods. A sandbox's pods use the experiment's spec.pods.imagePullSecrets.
imagePullSecrets: []

# What sandboxes run. An experiment can name its own broker and database images.
images:
  rabbitmq: docker.io/library/rabbitmq:4.2
  nats: docker.io/library/nats:2.14
  kafka: docker.io/apache/kafka:4.3.0
  sqs: docker.io/softwaremill/elasticmq-native:1.7.1
  redis: docker.io/library/redis:7.4
  mysql: docker.io/library/mysql:8.4
  postgresql: docker.io/library/postgres:17
  toxiproxy: ghcr.io/shopify/toxiproxy:2.12.0

# One replica reconciles, and the others stand by.
replicaCount: 2

# How many runs may have a sandbox at once. The others wait in a queue.
maxConcurrentRuns: 4
# How many of those may be of one namespace. 0 means all but one, or all with `namespaced`.
maxConcurrentRunsPerNamespace: 0
# No run lasts longer than this, whatever its spec.timeouts.run.
maxRunTime: 6h

# Leave out every runAsUser and runAsGroup, for a cluster that assigns them, as OpenShift does.
clusterAssignsUserIds: false

# Watch only the release's namespace, with a Role in place of the ClusterRole.
namespaced: false

aggregatedRoles:
  # Let whoever has Kubernetes's role view in a namespace read its experiments and runs, and whoever
  # has edit or admin write them. These are ClusterRoles, so a namespaced release has none.
  enabled: true

crds:
  # Turn this off if someone else applies the CRDs. They stay on uninstall either way.
  install: true

networkPolicy:
  # Cut each sandbox off from the network and from DNS.
  enabled: true
  # Start none of the user's code where the cluster does not enforce that.
  required: true

# A tracing filter, such as "debug" or "info,kube=debug". Logs are JSON lines.
logLevel: info

resources:
  requests:
    # It uses far less. The request is its share of a busy node, where it must still renew its Lease.
    cpu: 100m
    memory: 32Mi
  limits:
    memory: 256Mi

sandbox:
  runner:
    resources:
      requests:
        cpu: 50m
        memory: 64Mi
      limits:
        memory: 512Mi
  # For each sidecar: Toxiproxy, and the watcher of a replica.
  toxiproxy:
    resources:
      requests:
        cpu: 10m
        memory: 16Mi
      limits:
        memory: 128Mi

# For the operator's own pods.
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  # For the PrometheusRule object, so that a Prometheus selects it.
  labels: {}
  # For every alert, so that Alertmanager can route it.
  alertLabels: {}
  # The address of your copy of docs/reference/alerts.md. Each alert's runbook_url is then its section there.
  runbookUrl: ""

# A ConfigMap with the dashboard, labelled for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
