{{- /* A parent chart that computes the values sets enabled to false, and includes this itself. */}}
{{- define "talos-reconcile.manifests" }}
{{- if eq .Values.mode "fleet" }}
{{- include "talos-reconcile.fleet" . }}
{{- else }}
{{- include "talos-reconcile.rbac" . }}
{{- end }}
---
{{ include "talos-reconcile.config" . }}
---
{{ include (ternary "talos-reconcile.job" "talos-reconcile.deployment" (eq .Values.mode "job")) . }}
{{- if .Values.networkPolicy.enabled }}
---
{{ include "talos-reconcile.networkPolicy" . }}
{{- end }}
{{- end }}

{{- if .Values.enabled }}
{{- include "talos-reconcile.manifests" . }}
{{- end }}
