{{- /*
One agent for each pool of Cozystack's kubernetes or kubernetes-nodes chart. Takes that chart's own context.

A tenant can set every value whose key does not start with _, this chart's own among them. So the agent's
settings come from _talosReconcile, and each name from the MachineDeployments that the parent itself renders.
*/}}
{{- define "talos-reconcile.cozystack" -}}
{{- $agent := index .Subcharts "talos-reconcile" -}}
{{- if $agent.Values.enabled -}}
{{- fail "talos-reconcile.enabled must be false: here the agent is set up under _talosReconcile" -}}
{{- end -}}

{{- $servesOnePool := hasSuffix "-nodes" .Chart.Name -}}
{{- $groups := dict -}}
{{- if $servesOnePool -}}
  {{- $groups = dict (include "kubernetes-nodes.groupName" .) .Values -}}
{{- else -}}
  {{- $groups = include "kubernetes.nodeGroups" . | fromYaml -}}
{{- end -}}

{{- $file := ternary "/nodegroup.yaml" "/cluster.yaml" $servesOnePool -}}
{{- range include (print .Template.BasePath $file) . | splitList "\n---" -}}
  {{- $deployment := fromYaml . -}}
  {{- $isDeployment := eq (toString $deployment.kind) "MachineDeployment" -}}
  {{- if and $isDeployment (eq (dig "spec" "template" "spec" "bootstrap" "configRef" "kind" "" $deployment) "TalosConfigTemplate") -}}
    {{- $pool := trimPrefix (print $deployment.spec.clusterName "-") $deployment.metadata.name -}}
    {{- $group := get $groups $pool | default dict -}}
    {{- $spec := include "talos-reconcile.chartsSpec" (dict "root" $ "group" $group) | fromJson -}}
    {{- $context := dict "root" $ "pool" $pool "group" $group "deployment" $deployment "spec" $spec -}}
    {{- $values := include "talos-reconcile.cozystackValues" $context | fromJson -}}
    {{- /* The agent's objects are named after the release, so pools that share one need names of their own. */ -}}
    {{- $release := dict
      "Name" (ternary $.Release.Name $deployment.metadata.name $servesOnePool)
      "Namespace" $.Release.Namespace
      "Revision" $.Release.Revision
      "Service" $.Release.Service
    -}}
    {{- include "talos-reconcile.manifests" (dict "Release" $release "Capabilities" $.Capabilities "Chart" $agent.Chart "Values" $values) }}
{{ end -}}
{{- end -}}
{{- end }}

{{- /* The spec that the parent's own heredoc would apply, as JSON. Empty in a revision that has no helper for it. */}}
{{- define "talos-reconcile.chartsSpec" -}}
{{- $group := include "kubernetes-nodes.group" .root | fromYaml | default .group -}}
{{- $heredoc := include "kubernetes.talosConfigTemplateSpec" (dict "root" .root "group" $group) -}}
{{- /* Undoes the escapes as a shell would, in one pass, except that the agent spells a dollar sign $$. */ -}}
{{- $text := regexReplaceAll "\\\\([\\\\`])|\\\\([$])" $heredoc "${1}${2}${2}" -}}
{{- $spec := dig "spec" "template" "spec" dict (fromYaml $text) -}}
{{- if and $heredoc (not $spec.data) -}}
  {{- fail "kubernetes.talosConfigTemplateSpec gives no YAML with spec.template.spec.data: check the values under talos" -}}
{{- end -}}
{{- toJson $spec -}}
{{- end }}

{{- /* This chart's values for one pool, as JSON. Takes "root", "pool", "group", "deployment" and "spec". */}}
{{- define "talos-reconcile.cozystackValues" -}}
{{- $machine := .deployment.spec.template.spec -}}
{{- $release := .deployment.spec.clusterName -}}
{{- $template := $machine.bootstrap.configRef.name -}}

{{- $config := include "talos-reconcile.tenantSettings" . | fromJson -}}
{{- $_ := set $config "cluster" (trimPrefix "kubernetes-" $release) -}}
{{- $_ := set $config "clusterReleaseName" $release -}}
{{- $_ := set $config "version" ($machine.version | default .root.Values.version) -}}
{{- $_ := set $config "template" (dict "name" $template) -}}
{{- $_ := set $config "_cluster" (.root.Values._cluster | default dict) -}}
{{- with .spec.data -}}
  {{- $_ := set $config "machineConfig" . -}}
  {{- /* That config names its own kubelet. */ -}}
  {{- $_ := unset $config "version" -}}
  {{- $_ := set $config.talos "version" $.spec.talosVersion -}}
  {{- /* Such a chart has chosen between the platform's registries and the tenant's. */ -}}
  {{- if contains "\nkind: Registry" . -}}
    {{- $_ := unset $config "_cluster" -}}
    {{- $_ := unset $config.talos "registryMirrors" -}}
  {{- end -}}
{{- end -}}
{{- $isOnProxmox := hasPrefix "Proxmox" (dig "infrastructureRef" "kind" "" $machine) -}}
{{- $_ := set $config "substrate" (ternary "proxmox" "kubevirt" $isOnProxmox) -}}
{{- /* Under a fixed name, the Machines that an upgrade makes first copy the old template. */ -}}
{{- if eq $template .deployment.metadata.name -}}
  {{- $_ := set $config "rollout" "onChange" -}}
{{- end -}}

{{- $values := include "talos-reconcile.defaults" . | fromYaml -}}
{{- $_ := set $values "config" $config -}}
{{- /* Tenant namespaces deny by default. */ -}}
{{- $_ := set $values.networkPolicy "enabled" true -}}
{{- $values = mergeOverwrite $values (.root.Values._talosReconcile | default dict | deepCopy) -}}
{{- /* There the shell Job finds the apiserver's address with a probe Pod, and makes it the advertiseAddress. */ -}}
{{- if dig "name" "" (.root.Values.network | default dict) -}}
  {{- fail "network.name puts this pool in a VPC, where the agent can neither find the apiserver's address nor have Kamaji advertise it: keep the shell Job for such pools" -}}
{{- end -}}
{{- toJson (set $values "pool" .pool) -}}
{{- end }}

{{- /* The pool keys that a tenant may set, as JSON. Takes "root", "pool", "group" and "spec". */}}
{{- define "talos-reconcile.tenantSettings" -}}
{{- $keys := (index .root.Subcharts "talos-reconcile").Files.Get "tenant-keys.yaml" | fromYaml -}}
{{- $theirTalos := .root.Values.talos | default dict -}}
{{- $theirs := dict "group" .group "kubelet" (.group.kubelet | default dict) "talos" $theirTalos -}}
{{- $passed := dict "group" dict "kubelet" dict "talos" dict -}}
{{- range $list := ternary (list $keys.always $keys.forBuiltInConfig) (list $keys.always) (empty .spec) -}}
  {{- range $place, $names := $list -}}
    {{- range $name := $names -}}
      {{- if hasKey (get $theirs $place) $name -}}
        {{- $_ := set (get $passed $place) $name (index $theirs $place $name) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- /* The parent writes these into its YAML bare, where a space or a quote could start something else. */ -}}
{{- range $name := $keys.forBuiltInConfig.talos -}}
  {{- if and $.spec (regexMatch "[^!-~]|[\"']" (get $theirTalos $name | toString)) -}}
    {{- fail (printf "talos.%s holds a space, a quote or a character that no image's name has: remove that" $name) -}}
  {{- end -}}
{{- end -}}

{{- $config := set $passed.group "kubelet" $passed.kubelet -}}
{{- $talos := $passed.talos -}}
{{- with .group.schematicID -}}
  {{- $_ := set $talos "schematicID" . -}}
{{- end -}}
{{- $registries := dict -}}
{{- range $host, $registry := $theirTalos.registryConfig | default dict -}}
  {{- $_ := set $registries $host (pick ($registry | default dict) "tls") -}}
{{- end -}}
{{- $_ := set $config "talos" (set $talos "registryConfig" $registries) -}}

{{- /* Looked up here, as for the shell Job, so that no tenant chooses a name in a ClusterRole. */ -}}
{{- $size := dict -}}
{{- with .group.instanceType -}}
  {{- $type := lookup "instancetype.kubevirt.io/v1beta1" "VirtualMachineClusterInstancetype" "" (toString .) -}}
  {{- $size = dict "cpu" (dig "spec" "cpu" "guest" "" $type) "memory" (dig "spec" "memory" "guest" "" $type) -}}
{{- end -}}
{{- $resources := .group.resources | default dict -}}
{{- $_ := set $config "resources" (dict "cpu" ($resources.cpu | default $size.cpu) "memory" ($resources.memory | default $size.memory)) -}}
{{- $_ := set $config "instanceType" "" -}}

{{- if and (not .spec) (kindIs "invalid" $config.kernelModules) -}}
  {{- $context := merge (dict "group" .group "groupName" .pool) (pick .root "Values" "Release" "Chart") -}}
  {{- $modules := include "kubernetes-nodes.kernelModules" $context | fromYamlArray -}}
  {{- $modules = $modules | default (include "kubernetes.kernelModules" $context | fromYamlArray) -}}
  {{- $_ := set $config "kernelModules" ($modules | default list) -}}
{{- end -}}
{{- toJson $config -}}
{{- end }}

{{- /* A parent's own definitions win over these, which stand for a revision that has none. */}}
{{- define "kubernetes.talosConfigTemplateSpec" }}{{ end }}
{{- define "kubernetes.nodeGroups" }}{{ end }}
{{- define "kubernetes-nodes.group" }}{{ end }}
{{- define "kubernetes.kernelModules" }}[]{{ end }}
{{- define "kubernetes-nodes.kernelModules" }}[]{{ end }}
