{{- /* The text that the agent reads. */}}
{{- define "talos-reconcile.poolFile" -}}
{{- .Values.poolFile | default (include "talos-reconcile.poolFileOfConfig" .) -}}
{{- end }}

{{- define "talos-reconcile.poolFileOfConfig" -}}
{{- $config := omit .Values.config "_cluster" "_namespace" | deepCopy -}}
{{- with include "talos-reconcile.pool" . -}}
{{- $_ := set $config "pool" . -}}
{{- end -}}
{{- /* Of the platform's values, only what the agent reads may reach a tenant's namespace. */ -}}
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

{{- /* Changes with all that the agent reads from the Secret. */}}
{{- define "talos-reconcile.checksum" -}}
{{- printf "%s\n%s" (include "talos-reconcile.pool" .) (include "talos-reconcile.poolFile" .) | sha256sum -}}
{{- end }}

{{- /*
A Secret, because a proxy's URL or a patch may hold a password.
It has one name for every revision, so that a Pod which outlives its own finds the current pool file.
*/}}
{{- define "talos-reconcile.config" -}}
{{- include "talos-reconcile.refuseRespelled" . -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "talos-reconcile.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.poolLabels" . | nindent 4 }}
data:
  {{- /* The text of poolFile is not edited, so the name cannot be put into it. */}}
  pool: {{ include "talos-reconcile.pool" . | b64enc | quote }}
  pool.yaml: {{ include "talos-reconcile.poolFile" . | b64enc | quote }}
{{- end }}
