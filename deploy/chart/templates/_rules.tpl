{{- /* One rule. Without "names" it covers the whole resource; with only empty names it is left out. */}}
{{- define "talos-reconcile.rule" -}}
{{- if or (not (hasKey . "names")) (compact .names) }}
- apiGroups: [{{ .group | default "" | quote }}]
  resources: [{{ .resource | quote }}]
  {{- with .names }}
  resourceNames: {{ compact . | toStrings | uniq | toJson }}
  {{- end }}
  verbs: {{ toJson .verbs }}
{{- end }}
{{- end }}

{{- /* What every command reads in the pool's namespace. Takes "objects" and "verbs". */}}
{{- define "talos-reconcile.readRules" -}}
{{- $o := .objects -}}
{{- $secrets := concat (list $o.poolFile $o.talosCa $o.kubernetesCa $o.talosSecrets $o.talosToken $o.trustd (ternary $o.adminKubeconfig "" $o.tenant)) $o.logins -}}
{{- include "talos-reconcile.rule" (dict "resource" "secrets" "names" $secrets "verbs" .verbs) }}
{{- include "talos-reconcile.rule" (dict "resource" "services" "names" (list $o.apiserver) "verbs" .verbs) }}
{{- include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "clusters" "names" (list $o.cluster) "verbs" .verbs) }}
{{- include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "machinedeployments" "names" (list $o.deployment) "verbs" .verbs) }}
{{- include "talos-reconcile.rule" (dict "group" "controlplane.cluster.x-k8s.io" "resource" "kamajicontrolplanes" "names" (list $o.controlPlane) "verbs" .verbs) }}
{{- include "talos-reconcile.rule" (dict "group" "apps" "resource" "deployments" "names" (list $o.controlPlane) "verbs" .verbs) }}
{{- include "talos-reconcile.rule" (dict "group" "bootstrap.cluster.x-k8s.io" "resource" "talosconfigtemplates" "names" (list $o.template) "verbs" .verbs) }}
{{- end }}

{{- define "talos-reconcile.reconcileRules" -}}
{{- $follow := list "get" "list" "watch" -}}
{{- $templates := dict "group" "bootstrap.cluster.x-k8s.io" "resource" "talosconfigtemplates" -}}
{{- $deployments := dict "group" "cluster.x-k8s.io" "resource" "machinedeployments" -}}
{{- include "talos-reconcile.readRules" (dict "objects" . "verbs" $follow) }}
{{- include "talos-reconcile.rule" (merge (dict "names" (list .template) "verbs" (list "create" "patch" "delete")) $templates) }}
{{- include "talos-reconcile.rule" (merge (dict "names" (list (printf "%s.preflight" .template)) "verbs" (list "create" "patch")) $templates) }}
{{- include "talos-reconcile.rule" (dict "group" "controlplane.cluster.x-k8s.io" "resource" "kamajicontrolplanes" "names" (list .controlPlane) "verbs" (list "patch")) }}
{{- include "talos-reconcile.rule" (dict "group" "controlplane.cluster.x-k8s.io" "resource" "kamajicontrolplanes/finalizers" "names" (list .controlPlane) "verbs" (list "update")) }}
{{- include "talos-reconcile.rule" (dict "resource" "events" "verbs" (list "create")) }}
{{- if or .rollout .wake }}
{{- include "talos-reconcile.rule" (merge (dict "names" (list .deployment) "verbs" (list "patch")) $deployments) }}
{{- end }}
{{- if .prune }}
{{- include "talos-reconcile.rule" (merge (dict "verbs" (list "list" "delete")) $templates) }}
{{- include "talos-reconcile.rule" (merge (dict "verbs" (list "list")) $deployments) }}
{{- include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "machinesets" "verbs" (list "list")) }}
{{- end }}
{{- if .pki }}
{{- include "talos-reconcile.rule" (dict "resource" "secrets" "names" (list .talosSecrets .talosCa .trustd) "verbs" (list "create" "patch" "delete")) }}
{{- include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "machines" "verbs" (list "list")) }}
{{- end }}
{{- end }}

{{- define "talos-reconcile.checkRules" -}}
{{- $get := list "get" -}}
{{- include "talos-reconcile.readRules" (dict "objects" (merge (dict "apiserver" .service) .) "verbs" $get) }}
{{- include "talos-reconcile.rule" (dict "group" "helm.toolkit.fluxcd.io" "resource" "helmreleases" "names" .helmReleases "verbs" $get) }}
{{- include "talos-reconcile.rule" (dict "resource" "namespaces" "names" (list .namespace) "verbs" $get) }}
{{- include "talos-reconcile.rule" (dict "group" "infrastructure.cluster.x-k8s.io" "resource" "*" "verbs" $get) }}
{{- include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "machinesets" "verbs" (list "list")) }}
{{- include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "machines" "verbs" (list "list")) }}
{{- include "talos-reconcile.rule" (dict "group" "bootstrap.cluster.x-k8s.io" "resource" "talosconfigs" "verbs" (list "list")) }}
{{- include "talos-reconcile.rule" (dict "group" "batch" "resource" "jobs" "verbs" (list "list")) }}
{{- end }}
