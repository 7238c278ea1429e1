{{- /* The text that the agent reads. */}}
{{- define "talos-reconcile.poolFile" -}}
{{- .Values.poolFile | default (include "talos-reconcile.poolFileOfConfig" .) -}}
{{- end }}

{{- define "talos-reconcile.poolFileOfConfig" -}}
{{- $config := set (omit .Values.config "_cluster" "_namespace" | deepCopy) "pool" (include "talos-reconcile.pool" .) -}}
{{- /* The platform's values come from a Secret, so only what the agent reads may reach a ConfigMap. */ -}}
{{- with .Values.config._cluster -}}
{{- $registries := get . "kubernetes-registries" | default dict -}}
{{- $tls := dict -}}
{{- range $host, $registry := $registries.config | default dict -}}
{{- $_ := set $tls $host (pick ($registry | default dict) "tls") -}}
{{- end -}}
{{- $_ := set $config "_cluster" (set (pick . "cluster-domain") "kubernetes-registries" (set (pick $registries "mirrors") "config" $tls)) -}}
{{- end -}}
{{- toYaml $config }}
{{ end }}

{{- /* A Job's ConfigMap is named by its content, so that an old Pod never reads a new pool file. */}}
{{- define "talos-reconcile.configMap" -}}
{{- include "talos-reconcile.name" . -}}
{{- if eq .Values.mode "job" }}-{{ include "talos-reconcile.poolFile" . | sha256sum | trunc 10 }}{{ end -}}
{{- end }}

{{- define "talos-reconcile.config" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "talos-reconcile.configMap" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.labels" . | nindent 4 }}
data:
  {{- /* Also here, since `helm template` and a parent chart show no notes. */}}
  {{- range include "talos-reconcile.respelled" . | splitList "\n" | compact }}
  # {{ . }}
  {{- end }}
  {{- /* Helm erases the words <no value> from its output, unless they are escaped. */}}
  pool.yaml: {{ include "talos-reconcile.poolFile" . | quote | replace "<no value>" "\\x3cno value>" }}
{{- end }}
