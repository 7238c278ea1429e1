{{- /* What mode: fleet has beside its Secret and its Deployment. */}}
{{- define "talos-reconcile.fleet" -}}
{{- if or .Values.networkPolicy.enabled .Values.rbac.check.enabled }}
{{- fail "networkPolicy and rbac.check are for one pool's release, so turn them off with mode: fleet" }}
{{- end }}
{{- $name := include "talos-reconcile.name" . }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.labels" . | nindent 4 }}
{{- include "talos-reconcile.grant" (dict
  "root" .
  "name" (printf "%s:%s" .Release.Namespace $name)
  "namespace" ""
  "rules" (include "talos-reconcile.fleetRules" .)
  "subjects" (list (dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace))
) }}
{{- if .Values.fleet.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "talos-reconcile.monitoringMetadata" . }}
spec:
  selector:
    matchLabels:
      {{- include "talos-reconcile.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      # Otherwise each pool's namespace would give way to the agent's.
      honorLabels: true
{{- end }}
{{- if .Values.fleet.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "talos-reconcile.monitoringMetadata" . }}
spec:
  {{- /* The Prometheus operator names a PodMonitor's job after it. */}}
  {{- .Files.Get "alerts.yaml" | replace "JOB" (printf "%s/%s" .Release.Namespace $name) | nindent 2 }}
{{- end }}
{{- end }}

{{- define "talos-reconcile.monitoringMetadata" -}}
metadata:
  name: {{ include "talos-reconcile.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (include "talos-reconcile.labels" . | fromYaml) .Values.fleet.monitoringLabels | toJson }}
{{- end }}

{{- /* Secrets may be written only if the agent's own pool file has bootstrap.pki. */}}
{{- define "talos-reconcile.fleetRules" -}}
{{- $config := include "talos-reconcile.givenConfig" . | fromJson -}}
{{- $makesPki := has (($config.bootstrap | default dict).pki | toString | lower) (list "true" "yes" "on" "y") }}
- apiGroups: [""]
  resources: [secrets, configmaps, services]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters, machinesets, machines]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments]
  verbs: [get, list, watch, patch]
- apiGroups: [controlplane.cluster.x-k8s.io]
  resources: [kamajicontrolplanes]
  verbs: [get, list, watch, patch]
- apiGroups: [controlplane.cluster.x-k8s.io]
  resources: [kamajicontrolplanes/finalizers]
  verbs: [update]
- apiGroups: [bootstrap.cluster.x-k8s.io]
  resources: [talosconfigtemplates]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [bootstrap.cluster.x-k8s.io]
  resources: [talosconfigs]
  verbs: [list]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [instancetype.kubevirt.io]
  resources: [virtualmachineclusterinstancetypes]
  verbs: [get, list, watch]
{{- if $makesPki }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create, patch, delete]
{{- end }}
{{- end }}
