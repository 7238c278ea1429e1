{{- /* values.yaml as it is shipped, for a parent whose users must not override it. A test holds the two together. */}}
{{- define "talos-reconcile.defaults" -}}
pool: ""
config: {}
poolFile: ""
mode: job
enabled: true
image:
  repository: talos-reconcile
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
logFormat: text
logLevel: info
job:
  timeout: 10m
  backoffLimit: 30
  ttlSecondsAfterFinished: null
watch:
  address: 0.0.0.0
  port: 8080
fleet:
  selector: ""
  maxRollouts: 3
  podMonitor: false
  prometheusRule: false
  monitoringLabels: {}
rbac:
  check:
    enabled: false
    subjects: []
networkPolicy:
  enabled: false
  metricsFrom: {}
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
{{- end }}
