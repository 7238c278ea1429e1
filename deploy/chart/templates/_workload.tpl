{{- define "talos-reconcile.jobSpec" -}}
backoffLimit: {{ int .Values.job.backoffLimit }}
{{- if not (kindIs "invalid" .Values.job.ttlSecondsAfterFinished) }}
ttlSecondsAfterFinished: {{ int .Values.job.ttlSecondsAfterFinished }}
{{- end }}
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions:
        - {type: DisruptionTarget, status: "True"}
    # Retrying cannot fix a bad pool file.
    - action: FailJob
      onExitCodes: {containerName: agent, operator: In, values: [2]}
template:
  {{- include "talos-reconcile.pod" . | nindent 2 }}
{{- end }}

{{- /* Not a hook: with --wait, a hook would wait for Machines that wait for this Job. */}}
{{- define "talos-reconcile.job" -}}
{{- $spec := include "talos-reconcile.jobSpec" . -}}
{{- /*
A Job runs once, so each revision names another. Helm deletes the last one, and a rollback makes it anew.
Where the revision is always 1, the spec still tells one pool file from the next.
*/ -}}
{{- $run := printf "%v\n%s" .Release.Revision $spec | sha256sum | trunc 10 -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-%s" (include "talos-reconcile.name" .) $run | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.poolLabels" . | nindent 4 }}
  annotations:
    # Argo CD has no revisions. This has it make the Job anew when it syncs.
    argocd.argoproj.io/sync-options: Force=true,Replace=true
spec:
  {{- $spec | nindent 2 }}
{{- end }}

{{- define "talos-reconcile.deployment" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "talos-reconcile.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.labels" . | nindent 4 }}
spec:
  replicas: 1
  strategy:
    # Both Pods follow the one Secret. If its file is invalid, the old Pod stays, with the last good one.
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "talos-reconcile.selector" . | nindent 6 }}
  template:
    {{- include "talos-reconcile.pod" . | nindent 4 }}
{{- end }}
