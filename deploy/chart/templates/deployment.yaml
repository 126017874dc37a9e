{{- if eq .Values.admission "webhook" }}
{{- $name := include "berth.name" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "berth.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ not .Values.certManager.enabled }}
      # The shutdown delay, and then up to 15 seconds for requests in flight.
      terminationGracePeriodSeconds: 30
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ .Values.imagePullSecrets | toJson }}
      nodeSelector: {{ .Values.nodeSelector | toJson }}
      tolerations: {{ .Values.tolerations | toJson }}
      # Preferred only: a required spread would strand a replica when a small cluster is drained.
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "berth.selectorLabels" $ | nindent 12 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: berth
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - webhook
        - serve
        - --config=/etc/berth/config/berth.yaml
        - --namespace={{ .Release.Namespace }}
        - --listen=:8443
        - --admin-listen=:8080
        - --shutdown-delay=10s
        {{- if .Values.certManager.enabled }}
        - --tls-cert=/etc/berth/tls/tls.crt
        - --tls-key=/etc/berth/tls/tls.key
        {{- else }}
        - --secret={{ $name }}-tls
        {{- if .Values.warnings.enabled }}
        - --validating
        {{- end }}
        - --service={{ $name }}
        - --webhook-configuration={{ $name }}
        {{- end }}
        ports:
        - {name: https, containerPort: 8443}
        - {name: admin, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: admin}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: admin}
          timeoutSeconds: 5
        resources: {{ .Values.resources | toJson }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: config, mountPath: /etc/berth/config, readOnly: true}
        {{- if .Values.certManager.enabled }}
        - {name: tls, mountPath: /etc/berth/tls, readOnly: true}
        {{- end }}
      volumes:
      - name: config
        configMap: {name: {{ $name }}}
      {{- if .Values.certManager.enabled }}
      - name: tls
        secret: {secretName: {{ $name }}-issued-tls}
      {{- end }}
{{- end }}
