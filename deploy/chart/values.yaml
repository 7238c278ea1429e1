# The pool's name. Required, unless the pool file gives it or the mode is fleet.
pool: ""
# The pool file: see docs/pool-keys.md. It is stored in a Secret.
# A machineconfig of your own can come from a file: --set-file config.machineConfig=worker.yaml
config: {}
# The pool file as text, in place of config: --set-file poolFile=pool.yaml
# Helm respells on, off and 1.30 in config, where the chart then refuses them, but leaves this byte for byte.
poolFile: ""
# job reconciles one pool once for each install, upgrade and rollback, and watch all the time.
# fleet serves every labelled MachineDeployment, with config as the settings that they share.
mode: job
# false renders nothing, for a parent chart that includes "talos-reconcile.manifests" itself.
enabled: true

image:
  # A release's chart names its own image. From a checkout, build the Dockerfile and name your copy.
  repository: talos-reconcile
  # Default: the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

logFormat: text
logLevel: info

job:
  # How long one Pod waits for inputs and retries.
  timeout: 10m
  # How often a failed Pod is retried. Exit code 2 stops the Job at once.
  backoffLimit: 30
  # Unset, a finished Job stays until the next upgrade replaces it. With a TTL, a
  # failure vanishes.
  ttlSecondsAfterFinished: null

# Where the modes watch and fleet serve their metrics and probes.
watch:
  # Use "[::]" on an IPv6-only cluster.
  address: 0.0.0.0
  port: 8080

fleet:
  # A label selector. It narrows the labelled deployments, so that several releases can share them.
  selector: ""
  # How many of the rollouts that the agent began may be under way at once.
  maxRollouts: 3
  # These two need the Prometheus operator.
  podMonitor: false
  prometheusRule: false
  # The labels by which your Prometheus selects them.
  monitoringLabels: {}

rbac:
  check:
    # Adds a read-only account, <name>-check, for `check` and dry runs.
    enabled: false
    # Further users and groups that get the same roles.
    subjects: []

networkPolicy:
  # Adds a CiliumNetworkPolicy, for namespaces that deny by default.
  enabled: false
  # In watch mode, the labels of the Pods that may scrape /metrics.
  metricsFrom: {}

# The limit is for the largest pool that a template can hold: see docs/performance.md.
resources:
  requests:
    cpu: 10m
    memory: 16Mi
  limits:
    memory: 256Mi

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
