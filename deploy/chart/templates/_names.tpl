{{- /* The name of this chart's own objects. The suffix keeps clear of the shell Job's. */}}
{{- define "talos-reconcile.name" -}}
{{- $name := printf "%s-%s-agent" .Release.Name .Chart.Name | replace "." "-" | lower -}}
{{- if gt (len $name) 52 -}}
{{- printf "%s-%s" (trunc 45 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{- define "talos-reconcile.selector" -}}
app.kubernetes.io/name: talos-reconcile
app.kubernetes.io/instance: {{ include "talos-reconcile.name" . | quote }}
{{- end }}

{{- define "talos-reconcile.labels" -}}
{{ include "talos-reconcile.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{- /* The same, for the objects by which `status` and `check` find a pool's file and its Job. */}}
{{- define "talos-reconcile.poolLabels" -}}
{{ include "talos-reconcile.labels" . }}
{{- if eq .Values.mode "fleet" }}
talos-reconcile/fleet: "true"
{{- else }}
{{- $objects := include "talos-reconcile.objects" . | fromJson }}
cluster.x-k8s.io/cluster-name: {{ toString $objects.cluster | quote }}
talos-reconcile/pool: {{ include "talos-reconcile.pool" . | quote }}
{{- end }}
{{- end }}

{{- /* The pool file as JSON, whichever value gives it. */}}
{{- define "talos-reconcile.givenConfig" -}}
{{- if .Values.poolFile -}}
{{- include "talos-reconcile.parsedPoolFile" . -}}
{{- else -}}
{{- toJson .Values.config -}}
{{- end -}}
{{- end }}

{{- define "talos-reconcile.pool" -}}
{{- $config := include "talos-reconcile.givenConfig" . | fromJson -}}
{{- $pool := .Values.pool | default $config.pool -}}
{{- if ne .Values.mode "fleet" -}}
{{- required "set pool to the node pool's name" $pool -}}
{{- else if $pool -}}
{{- fail "mode: fleet serves every labelled deployment, so remove pool" -}}
{{- end -}}
{{- end }}

{{- /* Takes a machineconfig's text. Not empty if that has ${COREDNS_IP} outside a comment, or may have. */}}
{{- define "talos-reconcile.usesNameserver" -}}
{{- /* Inside brackets, a placeholder's braces are not YAML. */ -}}
{{- $text := regexReplaceAll "\\$\\{(\\w+)\\}" (replace "$$" "" .) "placeholder-${1}" -}}
{{- range regexSplit "(?m)^---" $text -1 -}}
  {{- $document := fromYaml . -}}
  {{- $parsed := ternary . (toJson $document) (hasKey $document "Error") -}}
  {{- if contains "placeholder-COREDNS_IP" $parsed -}}yes{{- end -}}
{{- end -}}
{{- end }}

{{- /* The pool's objects, as JSON, named as src/pool/names.rs names them. "" is one that is not read. */}}
{{- define "talos-reconcile.objects" -}}
{{- $config := include "talos-reconcile.givenConfig" . | fromJson -}}
{{- $pool := include "talos-reconcile.pool" . -}}
{{- /* In a parent chart's values, the keys of the pool's own group win. */ -}}
{{- $group := get ($config.nodeGroups | default dict) $pool | default dict -}}
{{- $config = mergeOverwrite $config $group -}}
{{- $cluster := required "set config.cluster, or cluster in poolFile, to the parent cluster's name" $config.cluster | toString -}}
{{- if and $config.namespace (ne (toString $config.namespace) .Release.Namespace) -}}
{{- fail "config.namespace is not the release's namespace: install the chart in the pool's namespace" -}}
{{- end -}}
{{- $release := $config.clusterReleaseName | default (printf "kubernetes-%s" $cluster) | toString -}}
{{- $sources := $config.sources | default dict -}}
{{- $network := $config.network | default dict -}}
{{- /* Unless the pool file tells, only the agent learns what the workers run on. */ -}}
{{- $substrate := $config.substrate | default "kubevirt" | toString -}}
{{- $onKubevirt := eq $substrate "kubevirt" -}}
{{- $ownConfig := $config.machineConfig | default "" | toString -}}
{{- $needsDns := or (empty $ownConfig) (include "talos-reconcile.usesNameserver" $ownConfig) -}}
{{- $defaultType := ternary "u1.medium" "" (and $onKubevirt (empty $ownConfig)) -}}
{{- $instanceType := ternary $defaultType $config.instanceType (kindIs "invalid" $config.instanceType) -}}
{{- $logins := list -}}
{{- range ($config.talos | default dict).registryConfig | default dict -}}
{{- $logins = append $logins (. | default dict).authSecretName -}}
{{- end -}}
{{- $true := list "true" "yes" "on" "y" -}}
{{- $bootstrap := $config.bootstrap | default dict -}}
{{- $template := $config.template | default dict -}}
{{- toJson (dict
  "namespace" .Release.Namespace
  "poolFile" (include "talos-reconcile.name" .)
  "template" ($template.name | default (printf "%s-%s" $release $pool) | toString)
  "controlPlane" ($sources.controlPlane | default $release)
  "cluster" ($sources.cluster | default $release)
  "deployment" ($sources.machineDeployment | default (printf "%s-%s" $release $pool))
  "service" ($sources.apiserverService | default $release)
  "apiserver" (ternary ($sources.apiserverService | default $release) "" (empty $network.apiserverAddress))
  "apiserverAddress" ($network.apiserverAddress | default "" | toString)
  "apiserverPort" ($network.apiserverPort | default 0 | int)
  "dns" (ternary ($sources.dnsService | default "kube-dns") "" (and $onKubevirt (not (empty $needsDns)) (empty (compact ($network.nameservers | default list)))))
  "dnsNamespace" ($sources.dnsNamespace | default "kube-system")
  "instanceType" (ternary $instanceType "" (and (ne $substrate "proxmox") (empty ($config.resources | default dict).cpu)))
  "talosCa" ($sources.talosCaSecret | default (printf "%s-talos-ca" $release))
  "kubernetesCa" ($sources.kubernetesCaSecret | default (printf "%s-ca" $release))
  "talosSecrets" ($sources.talosSecrets | default (printf "%s-talos-secrets" $release))
  "talosToken" ($sources.talosTokenSecret | default "")
  "trustd" ($sources.trustdSecret | default (printf "%s-talos-tls-cert" $release))
  "adminKubeconfig" ($sources.adminKubeconfigSecret | default (printf "%s-admin-kubeconfig" $release))
  "logins" (compact $logins)
  "helmReleases" (list (printf "kubernetes-nodes-%s-%s" $cluster $pool) $release)
  "rollout" (ne (toString $config.rollout) "never")
  "wake" (not (has (toString $config.wakeDeployment | lower) (list "false" "no" "off" "n")))
  "probe" (has (toString $config.probe | lower) $true)
  "prune" (has (toString $template.prune | lower) $true)
  "pki" (has (toString $bootstrap.pki | lower) $true)
  "tenant" (has (toString $bootstrap.tenant | lower) $true)
) -}}
{{- end }}
