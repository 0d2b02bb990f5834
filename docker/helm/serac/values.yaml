# Required: image.repository, and database.url or database.existingSecret.name.

image:
  # Where you pushed the image that docker/Dockerfile builds.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

database:
  # A libpq URI, which the chart puts in a Secret; or a Secret of yours that holds one.
  url: ""
  existingSecret: {name: "", key: uri}
  # The database's certificate authority. It also makes verify-full the default sslmode.
  caSecret: {name: "", key: ca.crt}

# Without a value or a Secret of yours, each of these two is generated once, and outlasts upgrades and an uninstall.
# Tools that run `helm template`, such as Argo CD, would generate them anew each time: give those an existingSecret.
secretKey:
  # Several, comma-separated, to rotate. A new value must keep one of the current keys.
  value: ""
  existingSecret: {name: "", key: secret_key}
adminToken:
  # Turn it off once a principal has `manage` on the server.
  enabled: true
  value: ""
  existingSecret: {name: "", key: admin_token}

# Any of Serac's settings but the addresses, files and secrets, which the chart sets. `serac --help` lists them.
settings:
  log_format: json
  # How long a stopping pod still serves, while Services and proxies drop it.
  shutdown_delay_seconds: 5
  shutdown_timeout_seconds: 25
  # issuer_corp_url: https://login.example.com
  # issuer_corp_audience: serac

# Serac's set-up file. Any string may instead be {secretKeyRef: {name: SECRET, key: KEY}}, and a secret must be.
setup: {}
  # warehouses:
  #   prod:
  #     location: s3://lake/prod
  #     storage:
  #       endpoint: http://minio.minio:9000
  #       access-key-id: {secretKeyRef: {name: lake, key: id}}
  #       secret-access-key: {secretKeyRef: {name: lake, key: secret}}
  # principals:
  #   trino:
  #     client-secret: {secretKeyRef: {name: trino, key: client-secret}}
  # grants:
  #   - {principal: trino, privilege: manage, warehouse: prod}
  # policies:
  #   - {warehouse: prod, policy: {expire-snapshots: {}, remove-orphan-files: {}}}

# Lets this cluster's pods sign in with their service accounts, as NAME:NAMESPACE:ACCOUNT.
kubernetesIssuer:
  enabled: false
  name: k8s
  # The `issuer` in: kubectl get --raw /.well-known/openid-configuration
  url: https://kubernetes.default.svc.cluster.local
  audience: serac
  # How long an engine may renew a token that it read once; 0 is not at all.
  sessionSeconds: 0
  # A ClusterRole that lets Serac fetch the cluster's keys and have tokens reviewed.
  createRbac: true

tls:
  # A kubernetes.io/tls Secret, which turns TLS on for the API. A renewal needs no restart.
  existingSecret: ""

# The Spark worker that runs `compact` jobs, one at a time in each replica.
compactor:
  enabled: false
  replicaCount: 1
  # Where you pushed the image that docker/compactor/Dockerfile builds. The tag is by default the chart's appVersion.
  image: {repository: "", tag: "", pullPolicy: IfNotPresent}
  # A Secret of yours that holds CLIENT-ID:CLIENT-SECRET, of a principal with `write` on the tables.
  credentialSecret: {name: "", key: credential}
  # By default this release's Service. With TLS, give a name that the certificate has.
  url: ""
  # Spark runs in the pod, unless this names a cluster, such as spark://spark-master:7077.
  master: local[*]
  sparkConf:
    spark.driver.memory: 3g
  # More of the worker's own options, such as [--catalog-property, s3.sse.type=s3].
  args: []
  resources:
    requests: {cpu: "2", memory: 4Gi}
    limits: {memory: 4Gi}
  # Only for storage that Serac vends no credentials for.
  serviceAccountName: ""
  nodeSelector: {}
  tolerations: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# A ConfigMap whose PEM bundle replaces the image's certificate authorities, for a private store or issuer.
caBundle: {name: "", key: ca-certificates.crt}

replicaCount: 2

# Serac sizes its caches and pools from the limits.
resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 512Mi}

autoscaling:
  enabled: false
  minReplicas: 2
  # Each replica opens up to database_pool_size connections.
  maxReplicas: 5
  targetCPUUtilizationPercentage: 80

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

strategy:
  type: RollingUpdate
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}

# Liveness does not depend on the database, so a slow migration needs no startup probe.
livenessProbe: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
readinessProbe: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 2}

# What the container binds. Use "[::]" in a cluster with IPv6.
listen: {host: 0.0.0.0, apiPort: 8181, healthPort: 8182}

service:
  type: ClusterIP
  port: 8181
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # With a prefix, also set settings.public_url.
  path: /
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  # Peers that may reach the API, such as engines and an ingress controller, and the metrics. An empty list allows all.
  apiFrom:
    - podSelector: {}
  metricsFrom: []
  # Rules for the database, the stores, STS and the issuers, Kubernetes' API among them; DNS is added.
  # An empty list leaves egress open.
  egress: []

# The first two need the Prometheus Operator; the third is a ConfigMap for Grafana's sidecar.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

serviceAccount:
  create: true
  name: ""
  # Such as a cloud role's.
  annotations: {}

# These meet the `restricted` Pod Security level. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# A constraint without a labelSelector gets this release's.
topologySpreadConstraints:
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
affinity: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""

podAnnotations: {}
podLabels: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
fullnameOverride: ""
