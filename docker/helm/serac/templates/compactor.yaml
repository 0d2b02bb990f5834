{{- if .Values.compactor.enabled }}
{{- $compactor := .Values.compactor }}
{{- /* Another name than Serac's pods have, so that its Service and its disruption budget pass these over. */}}
{{- $selector := dict "app.kubernetes.io/name" "serac-compactor" "app.kubernetes.io/instance" .Release.Name }}
{{- /* Python starts spark-submit, and not the reverse, so that it gets SIGTERM and can hand its job back. */}}
{{- $submit := list "--master" (quote $compactor.master) "--conf" "spark.driver.host=$(POD_IP)" "--conf" "spark.ui.enabled=false" }}
{{- range $name, $value := $compactor.sparkConf }}
{{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
{{- $submit = concat $submit (list "--conf" (printf "%s=%s" $name $text | quote)) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "serac.metadata" (dict "root" . "suffix" "-compactor") }}
spec:
  replicas: {{ $compactor.replicaCount }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- toYaml $selector | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := merge (pick .Values "imagePullSecrets") (pick $compactor "serviceAccountName" "nodeSelector" "tolerations") }}
      {{- if $value }}{{ dict $field $value | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      containers:
        - name: compactor
          image: {{ printf "%s:%s" $compactor.image.repository ($compactor.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $compactor.image.pullPolicy }}
          args:
            - {{ printf "--url=%s" ($compactor.url | default (printf "http://%s:%d" (include "serac.name" .) (int .Values.service.port))) | quote }}
            {{- with $compactor.args }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: PYSPARK_SUBMIT_ARGS, value: {{ append $submit "pyspark-shell" | join " " | quote }}}
            - {name: SERAC_CREDENTIAL_FILE, value: /etc/serac/credential}
            {{- with $compactor.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          resources: {{- toYaml $compactor.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: credential, mountPath: /etc/serac, readOnly: true}
            - {name: scratch, mountPath: /tmp}
            {{- with $compactor.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: credential
          secret:
            secretName: {{ $compactor.credentialSecret.name | quote }}
            defaultMode: 288 # 0440
            items: [{key: {{ $compactor.credentialSecret.key | quote }}, path: credential}]
        - {name: scratch, emptyDir: {}}
        {{- with $compactor.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
