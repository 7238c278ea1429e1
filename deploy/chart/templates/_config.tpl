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

{{- /* One name for every revision, so that a Pod which outlives its own finds the current pool file. */}}
{{- define "talos-reconcile.configMap" -}}
{{- include "talos-reconcile.name" . -}}
{{- end }}

{{- /* Changes with all that the agent reads from the ConfigMap. */}}
{{- define "talos-reconcile.checksum" -}}
{{- printf "%s\n%s" (include "talos-reconcile.pool" .) (include "talos-reconcile.poolFile" .) | sha256sum -}}
{{- end }}

{{- define "talos-reconcile.config" -}}
{{- $pool := include "talos-reconcile.pool" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "talos-reconcile.configMap" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.poolLabels" . | nindent 4 }}
data:
  {{- /* The text of poolFile is not edited, so the name cannot be put into it. */}}
  pool: {{ quote $pool }}
  {{- /* Also here, since `helm template` and a parent chart show no notes. */}}
  {{- range include "talos-reconcile.respelled" . | splitList "\n" | compact }}
  # {{ . }}
  {{- end }}
  {{- /* Helm erases the words <no value> from its output, unless they are escaped. */}}
  pool.yaml: {{ include "talos-reconcile.poolFile" . | quote | replace "<no value>" "\\x3cno value>" }}
{{- end }}
