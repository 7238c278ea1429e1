{{- /*
The value poolFile as JSON, from which the chart derives its names and roles.
Refuses whatever would have Helm derive other names than the agent does.
*/}}
{{- define "talos-reconcile.parsedPoolFile" -}}
{{- if .Values.config -}}
{{- fail "both config and poolFile are set: keep one of them" -}}
{{- end -}}

{{- $text := .Values.poolFile -}}
{{- include "talos-reconcile.requireUtf8" (dict "path" "poolFile" "value" $text) -}}
{{- $documents := 0 -}}
{{- range regexSplit "(?m)^---" (trimPrefix "\ufeff" $text) -1 -}}
{{- if regexMatch "(?m)^\\s*[^#%\\s]" . -}}
{{- $documents = add1 $documents -}}
{{- end -}}
{{- end -}}
{{- if gt $documents 1 -}}
{{- fail "poolFile holds several YAML documents, and Helm reads only the first: merge them into one" -}}
{{- end -}}

{{- $values := fromYaml $text -}}
{{- /* Helm's own message is left out, because it can quote a password from the file. */ -}}
{{- if hasKey $values "Error" -}}
{{- fail "poolFile is not a YAML map: pass the file's text with --set-file, and try it with `talos-reconcile permissions -f`" -}}
{{- end -}}
{{- if hasKey $values "kind" -}}
{{- fail "poolFile is a Kubernetes object: give only the values inside it" -}}
{{- end -}}

{{- $names := pick $values "cluster" "clusterReleaseName" "pool" "namespace" "instanceType" -}}
{{- $_ := set $names "template.name" ($values.template | default dict).name -}}
{{- range $key, $name := omit ($values.sources | default dict) "keys" -}}
{{- $_ := set $names (print "sources." $key) $name -}}
{{- end -}}
{{- range $host, $registry := ($values.talos | default dict).registryConfig | default dict -}}
{{- $_ := set $names (print "the authSecretName of " $host) ($registry | default dict).authSecretName -}}
{{- end -}}
{{- range $key, $name := $names -}}
{{- if not (or (kindIs "string" $name) (kindIs "invalid" $name)) -}}
{{- fail (printf "poolFile: Helm does not read %s as text, and would grant access under another name: quote it" $key) -}}
{{- end -}}
{{- end -}}
{{- toJson $values -}}
{{- end }}
