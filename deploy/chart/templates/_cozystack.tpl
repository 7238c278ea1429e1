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
  {{- if eq (toString $deployment.kind) "MachineDeployment" -}}
    {{- $pool := trimPrefix (print $deployment.spec.clusterName "-") $deployment.metadata.name -}}
    {{- $group := get $groups $pool | default dict -}}
    {{- $context := dict "root" $ "pool" $pool "group" $group "deployment" $deployment -}}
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

{{- /* This chart's values for one pool, as JSON. Takes "root", "pool", "group" and "deployment". */}}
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
{{- if hasPrefix "Proxmox" (dig "infrastructureRef" "kind" "" $machine) -}}
  {{- $_ := set $config "substrate" "proxmox" -}}
{{- end -}}
{{- /* Under a fixed name, the Machines that an upgrade makes first copy the old template. */ -}}
{{- if eq $template .deployment.metadata.name -}}
  {{- $_ := set $config "rollout" "onChange" -}}
{{- end -}}

{{- $values := include "talos-reconcile.defaults" . | fromYaml -}}
{{- $_ := set $values "config" $config -}}
{{- /* Tenant namespaces deny by default. */ -}}
{{- $_ := set $values.networkPolicy "enabled" true -}}
{{- $values = mergeOverwrite $values (.root.Values._talosReconcile | default dict | deepCopy) -}}
{{- toJson (set $values "pool" .pool) -}}
{{- end }}

{{- /* The pool keys that a tenant may set, as JSON. None of them names an object. Takes "root", "pool" and "group". */}}
{{- define "talos-reconcile.tenantSettings" -}}
{{- $config := pick .group "osImage" "gpus" "kernelModules" "kubelet" "proxmox" "nodeLabels" "nodeTaints" "sysctls" "time" "proxy" "installDisk" -}}

{{- $theirTalos := .root.Values.talos | default dict -}}
{{- $talos := pick $theirTalos "version" "schematicID" "installerRepository" "registryMirrors" "registryForm" "patches" -}}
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

{{- if kindIs "invalid" $config.kernelModules -}}
  {{- $context := merge (dict "group" .group "groupName" .pool) (pick .root "Values" "Release" "Chart") -}}
  {{- $modules := include "kubernetes-nodes.kernelModules" $context | fromYamlArray -}}
  {{- $modules = $modules | default (include "kubernetes.kernelModules" $context | fromYamlArray) -}}
  {{- $_ := set $config "kernelModules" ($modules | default list) -}}
{{- end -}}
{{- toJson $config -}}
{{- end }}

{{- /* A parent's own definitions win over these, so a revision that has none loads no modules. */}}
{{- define "kubernetes.kernelModules" }}[]{{ end }}
{{- define "kubernetes-nodes.kernelModules" }}[]{{ end }}
