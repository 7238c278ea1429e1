{{- /* "arguments" in the context make a Job run another command than apply. */}}
{{- define "talos-reconcile.pod" -}}
{{- $watch := ne .Values.mode "job" -}}
{{- $image := .Values.image -}}
metadata:
  labels:
    {{- toYaml (merge (include "talos-reconcile.selector" . | fromYaml) .Values.podLabels) | nindent 4 }}
  {{- /* A new pool file gets a new Pod, and `helm --wait` then learns whether the file works. */}}
  {{- $checksum := dict "talos-reconcile/pool-file" (include "talos-reconcile.checksum" .) }}
  annotations: {{ merge $checksum (.Values.podAnnotations | default dict) | toJson }}
spec:
  serviceAccountName: {{ include "talos-reconcile.name" . | quote }}
  restartPolicy: {{ ternary "Always" "Never" $watch }}
  # Longer than the bounds of a replace, which finishes in spite of SIGTERM.
  terminationGracePeriodSeconds: 60
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- with get $.Values $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  containers:
    - name: agent
      image: {{ printf "%s:%s%s" $image.repository ($image.tag | default .Chart.AppVersion) (ternary "" (print "@" $image.digest) (empty $image.digest)) | quote }}
      imagePullPolicy: {{ $image.pullPolicy }}
      args:
        {{- if $watch }}
        - watch
        - {{ printf "--listen=%s:%d" .Values.watch.address (int .Values.watch.port) | quote }}
        {{- if eq .Values.mode "fleet" }}
        - --all-namespaces
        - --max-rollouts={{ int .Values.fleet.maxRollouts }}
        {{- with .Values.fleet.selector }}
        - {{ printf "--selector=%s" . | replace "$" "$$" | quote }}
        {{- end }}
        {{- end }}
        {{- else }}
        {{- range .arguments | default (list "apply") }}
        - {{ quote . }}
        {{- end }}
        - --timeout={{ .Values.job.timeout }}
        {{- end }}
        {{- /* Nothing of the pool itself may stand here, because a Pod can outlive its revision. */}}
        - {{ printf "--secret=%s" (include "talos-reconcile.name" .) | quote }}
        - --log-format={{ .Values.logFormat }}
      env:
        - name: RUST_LOG
          value: {{ .Values.logLevel }}
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {{ toJson .Values.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      {{- if $watch }}
      ports:
        - name: metrics
          containerPort: {{ int .Values.watch.port }}
      livenessProbe:
        httpGet: {path: /healthz, port: metrics}
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: metrics}
        timeoutSeconds: 5
      {{- end }}
{{- end }}
