{{- /*
Helm reads values as YAML 1.1, with every number a float, before any template sees them. It also passes on bytes that
are not UTF-8, which its next step destroys. This fails wherever text is wanted and its spelling cannot be known.
*/}}
{{- define "talos-reconcile.refuseRespelled" -}}
{{- $config := omit (.Values.config | default dict) "_cluster" "_namespace" -}}
{{- include "talos-reconcile.refuseRespelledAt" (dict "path" "config" "value" $config) -}}
{{- end }}

{{- /* Takes "path" and "value". It names only paths, since a value may be a secret. */}}
{{- define "talos-reconcile.refuseRespelledAt" -}}
{{- $path := .path -}}
{{- $fix := "quote it, use --set-string, or pass the pool file with --set-file poolFile=FILE" -}}
{{- $wantsText := regexMatch (print
  "\\.(nodeLabels|nodeAnnotations|nodeTaints|registerWithTaints|env|parameters)[.[]"
  "|\\.(cluster|clusterReleaseName|pool|version|cabptVersion|schematicID|name|hostname|username|password|content)$"
  "|^config\\.sources\\."
  "|^config\\.talos\\.patches\\[\\d+\\]\\.auto$"
) $path -}}
{{- /* These are text too, but the kernel or the kubelet reads a whole number there as a number. */ -}}
{{- $wantsTextOrCount := regexMatch "\\.(sysctls|sysfs|extraArgs)[.[]" $path -}}
{{- /* From 2^53 on, one float stands for several whole numbers. */ -}}
{{- $inexact := 9007199254740992.0 -}}

{{- if kindIs "map" .value -}}
  {{- range $key, $value := .value -}}
    {{- include "talos-reconcile.refuseRespelledAt" (dict "path" (printf "%s.%s" $path $key) "value" $value) -}}
  {{- end -}}
{{- else if kindIs "slice" .value -}}
  {{- range $index, $value := .value -}}
    {{- include "talos-reconcile.refuseRespelledAt" (dict "path" (printf "%s[%d]" $path $index) "value" $value) -}}
  {{- end -}}
{{- else if kindIs "string" .value -}}
  {{- include "talos-reconcile.requireUtf8" . -}}
{{- else if kindIs "float64" .value -}}
  {{- if or (ge .value $inexact) (le .value (mulf $inexact -1)) -}}
    {{- fail (printf "%q is a number too large for Helm to keep its digits: %s" $path $fix) -}}
  {{- else if or $wantsText (and $wantsTextOrCount (ne .value (floor .value))) -}}
    {{- fail (printf "%q wants text, and Helm has made a number of it, as 1.3 of 1.30: %s" $path $fix) -}}
  {{- end -}}
{{- else if and (kindIs "bool" .value) (or $wantsText $wantsTextOrCount) -}}
  {{- fail (printf "%q wants text, and Helm has made a boolean of it, as true of on: %s" $path $fix) -}}
{{- end -}}
{{- end }}

{{- /* Takes "path" and "value". JSON has the escape \ufffd only for a byte that is not UTF-8. */}}
{{- define "talos-reconcile.requireUtf8" -}}
{{- $escapes := toJson .value | replace "\\\\" "" -}}
{{- if or (contains "\\ufffd" $escapes) (contains "\\u0000" $escapes) -}}
  {{- fail (printf "%q is not UTF-8 text: save its file as UTF-8" .path) -}}
{{- end -}}
{{- end }}
