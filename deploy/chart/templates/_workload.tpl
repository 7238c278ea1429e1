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
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-%s" (include "talos-reconcile.name" .) (sha256sum $spec | trunc 10) | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "talos-reconcile.labels" . | nindent 4 }}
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
  # An old Pod would see a new pool file later than its successor, and the two would disagree.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "talos-reconcile.selector" . | nindent 6 }}
  template:
    {{- include "talos-reconcile.pod" . | nindent 4 }}
{{- end }}
