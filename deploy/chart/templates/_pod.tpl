{{- define "talos-reconcile.pod" -}}
{{- $watch := eq .Values.mode "watch" -}}
{{- $image := .Values.image -}}
metadata:
  labels:
    {{- toYaml (merge (include "talos-reconcile.selector" . | fromYaml) .Values.podLabels) | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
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
        {{- else }}
        - apply
        - --timeout={{ .Values.job.timeout }}
        {{- end }}
        - --file=/etc/talos-reconcile/pool.yaml
        {{- /* The text is not edited, so the name cannot be put into it. */}}
        {{- if .Values.poolFile }}
        - {{ printf "--pool=%s" (include "talos-reconcile.pool" .) | quote }}
        {{- end }}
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
      volumeMounts:
        - name: pool
          mountPath: /etc/talos-reconcile
          readOnly: true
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
  volumes:
    - name: pool
      configMap:
        name: {{ include "talos-reconcile.configMap" . | quote }}
{{- end }}
