{{- /*
The ports of the tenant's apiserver, as JSON: the pool's own, and the Cluster's where Helm can see it.
The two differ behind a load balancer. Whoever may grant our Role may also read that Cluster.
*/}}
{{- define "talos-reconcile.tenantPorts" -}}
{{- $objects := include "talos-reconcile.objects" . | fromJson -}}
{{- $default := 6443 -}}
{{- $cluster := dict -}}
{{- range $version := list "cluster.x-k8s.io/v1beta2" "cluster.x-k8s.io/v1beta1" -}}
{{- /* A parent chart may pass no Capabilities, and a lookup of an unknown version fails. */ -}}
{{- if and (not $cluster) $.Capabilities ($.Capabilities.APIVersions.Has (print $version "/Cluster")) -}}
{{- $cluster = lookup $version "Cluster" $.Release.Namespace (toString $objects.cluster) -}}
{{- end -}}
{{- end -}}
{{- $ports := list (int $objects.apiserverPort) -}}
{{- if $cluster -}}
{{- $ports = append $ports (dig "spec" "clusterNetwork" "apiServerPort" 0 $cluster | default $default | int) -}}
{{- end -}}
{{- compact $ports | uniq | default (list $default) | toJson -}}
{{- end }}

{{- /* The probe also dials trustd. */}}
{{- define "talos-reconcile.toTenantPorts" -}}
{{- $objects := include "talos-reconcile.objects" . | fromJson -}}
toPorts:
  - ports:
      {{- range include "talos-reconcile.tenantPorts" . | fromJsonArray }}
      - {port: {{ int . | quote }}, protocol: TCP}
      {{- end }}
      {{- if $objects.probe }}
      - {port: "50001", protocol: TCP}
      {{- end }}
{{- end }}

{{- define "talos-reconcile.networkPolicy" -}}
{{- $objects := include "talos-reconcile.objects" . | fromJson -}}
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: {{ include "talos-reconcile.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.labels" . | nindent 4 }}
spec:
  endpointSelector:
    matchLabels:
      {{- include "talos-reconcile.selector" . | nindent 6 }}
  egress:
    - toEntities: [kube-apiserver]
    - toEndpoints:
        - matchLabels:
            k8s:io.kubernetes.pod.namespace: {{ $objects.dnsNamespace | quote }}
            k8s:k8s-app: kube-dns
      toPorts:
        - ports:
            - {port: "53", protocol: ANY}
    {{- if or $objects.tenant $objects.probe }}
    - toEndpoints:
        - matchLabels:
            kamaji.clastix.io/name: {{ $objects.controlPlane | quote }}
      {{- include "talos-reconcile.toTenantPorts" . | nindent 6 }}
    {{- end }}
    {{- if and $objects.probe $objects.apiserverAddress }}
    - toCIDR:
        - {{ printf "%s/%d" $objects.apiserverAddress (ternary 128 32 (contains ":" $objects.apiserverAddress)) | quote }}
      {{- include "talos-reconcile.toTenantPorts" . | nindent 6 }}
    {{- end }}
  {{- if and (eq .Values.mode "watch") .Values.networkPolicy.metricsFrom }}
  ingress:
    - fromEndpoints:
        - matchLabels: {{ toJson .Values.networkPolicy.metricsFrom }}
      toPorts:
        - ports:
            - {port: {{ int .Values.watch.port | quote }}, protocol: TCP}
  {{- end }}
{{- end }}
