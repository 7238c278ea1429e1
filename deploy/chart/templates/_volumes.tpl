{{- /*
A pre-delete hook that destroys the tenant's volumes. Takes the context of the parent chart, whose release
has the cluster's name. Its settings come from _talosReconcile, which no tenant can set.
*/}}
{{- define "talos-reconcile.releaseVolumes" -}}
{{- if not (hasSuffix "-nodes" .Chart.Name) -}}
{{- $platform := .Values._talosReconcile | default dict | deepCopy -}}
{{- $settings := merge ($platform.releaseVolumes | default dict) (dict "driver" "csi.proxmox.sinextra.dev" "timeout" "4m" "weight" -10) -}}
{{- $sources := pick (dig "config" "sources" dict $platform) "cluster" "controlPlane" "adminKubeconfigSecret" "adminKubeconfigKey" -}}

{{- $values := mergeOverwrite (include "talos-reconcile.defaults" . | fromYaml) (omit $platform "config" "poolFile") -}}
{{- $_ := set $values "mode" "job" -}}
{{- $_ := set $values "pool" "any" -}}
{{- $_ := set $values "job" (dict "timeout" $settings.timeout "backoffLimit" 0) -}}
{{- $_ := set $values "config" (dict
  "cluster" (trimPrefix "kubernetes-" .Release.Name)
  "clusterReleaseName" .Release.Name
  "sources" $sources
  "bootstrap" (dict "tenant" true)
) -}}
{{- /* Names end in the chart's, so this keeps them apart from those of any pool. */ -}}
{{- $chart := dict "Name" "release-volumes" "AppVersion" (index .Subcharts "talos-reconcile").Chart.AppVersion -}}
{{- $root := dict "Release" .Release "Capabilities" .Capabilities "Chart" $chart "Values" $values -}}
{{- $objects := include "talos-reconcile.objects" $root | fromJson -}}
{{- $_ := set $root "arguments" (list "release-volumes" (print "--confirm=" $objects.cluster) (print "--driver=" $settings.driver)) -}}

{{- $hasPolicy := dig "networkPolicy" "enabled" (.Capabilities.APIVersions.Has "cilium.io/v2") $platform -}}
{{- range include "talos-reconcile.volumeManifests" (set $root "hasPolicy" $hasPolicy) | splitList "\n---" -}}
{{- with fromYaml . }}
{{- /* The Job comes after all that it needs. One that failed stays, since it holds the list of what is left. */ -}}
{{- $weight := ternary (int $settings.weight) (sub (int $settings.weight) 1) (eq .kind "Job") -}}
{{- $_ := set .metadata "annotations" (dict
  "helm.sh/hook" "pre-delete"
  "helm.sh/hook-weight" (toString $weight)
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded"
) }}
---
{{ toYaml . }}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end }}

{{- define "talos-reconcile.volumeManifests" -}}
{{- $name := include "talos-reconcile.name" . -}}
{{- $objects := include "talos-reconcile.objects" . | fromJson -}}
{{- $get := list "get" -}}
{{- $rules := print
  (include "talos-reconcile.rule" (dict "resource" "secrets" "names" (list $objects.poolFile $objects.adminKubeconfig) "verbs" $get))
  (include "talos-reconcile.rule" (dict "group" "cluster.x-k8s.io" "resource" "clusters" "names" (list $objects.cluster) "verbs" $get))
  (include "talos-reconcile.rule" (dict "group" "controlplane.cluster.x-k8s.io" "resource" "kamajicontrolplanes" "names" (list $objects.controlPlane) "verbs" $get))
  (include "talos-reconcile.rule" (dict "resource" "events" "verbs" (list "create")))
-}}
{{- $account := dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
{{- include "talos-reconcile.grant" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" $rules "subjects" (list $account)) }}
---
{{- /* Without our labels, so that `status` does not take it for a pool's. */}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote $objects.poolFile }}
  namespace: {{ quote .Release.Namespace }}
data:
  pool.yaml: {{ omit .Values.config "bootstrap" | toYaml | b64enc | quote }}
{{- if .hasPolicy }}
---
{{ include "talos-reconcile.networkPolicy" . }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  {{- include "talos-reconcile.jobSpec" . | nindent 2 }}
{{- end }}
