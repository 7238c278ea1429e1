{{- /*
Helm reads values as YAML 1.1, with every number a float, before any template sees them.
This fails on what is certainly damaged in config, and prints one warning a line for what may be.
*/}}
{{- define "talos-reconcile.respelled" -}}
{{- $config := omit (.Values.config | default dict) "_cluster" "_namespace" -}}
{{- include "talos-reconcile.respelledAt" (dict "path" "config" "value" $config) -}}
{{- end }}

{{- /* Takes "path" and "value". It names only paths, since a value may be a secret. */}}
{{- define "talos-reconcile.respelledAt" -}}
{{- $path := .path -}}
{{- $fix := "quote it, or pass the pool file with --set-file poolFile=FILE" -}}
{{- $wantsText := "\\.(nodeLabels|nodeAnnotations|nodeTaints|sysctls|sysfs|extraArgs|env)[.[]" -}}
{{- $neverBoolean := "^config\\.talos\\.patches\\[\\d+\\]\\.auto$" -}}
{{- /* From 2^53 on, one float stands for several whole numbers. */ -}}
{{- $inexact := 9007199254740992.0 -}}

{{- if kindIs "map" .value -}}
  {{- range $key, $value := .value -}}
    {{- include "talos-reconcile.respelledAt" (dict "path" (printf "%s.%s" $path $key) "value" $value) -}}
  {{- end -}}
{{- else if kindIs "slice" .value -}}
  {{- range $index, $value := .value -}}
    {{- include "talos-reconcile.respelledAt" (dict "path" (printf "%s[%d]" $path $index) "value" $value) -}}
  {{- end -}}
{{- else if kindIs "float64" .value -}}
  {{- if or (ge .value $inexact) (le .value (mulf $inexact -1)) -}}
    {{- fail (printf "%q is a number too large for Helm to keep its digits: %s" $path $fix) -}}
  {{- end -}}
{{- else if kindIs "bool" .value -}}
  {{- if regexMatch $neverBoolean $path -}}
    {{- fail (printf "%q wants text such as off, which Helm has made a boolean: %s" $path $fix) -}}
  {{- else if regexMatch $wantsText $path -}}
    {{- printf "WARNING: %q reaches the workers as %t, even if you wrote on, off, yes or no: %s\n" $path .value $fix -}}
  {{- end -}}
{{- end -}}
{{- end }}
