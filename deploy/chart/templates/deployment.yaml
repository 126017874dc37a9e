{{- if eq .Values.admission "webhook" }}
{{- $name := include "berth.name" . }}
{{- /* `helm upgrade --reuse-values` brings no defaults for values that the installed chart did not have. */}}
{{- $port := .Values.port | default 10250 | int }}
{{- $adminPort := .Values.adminPort | default 8080 | int }}
{{- $looksUp := and .Values.warnings.enabled .Values.warnings.lookUpReplicas }}
{{- if and .Values.hostNetwork (has 10250 (list $port $adminPort)) }}
  {{- fail "With hostNetwork, 10250 is the kubelet's port. Set port to one that is free on the nodes, such as 9443." }}
{{- end }}
{{- if eq $port $adminPort }}
  {{- fail "port and adminPort must differ." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.hostNetwork }}
    # A further pod would wait for ever if every node's ports were taken.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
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
      automountServiceAccountToken: {{ if or $looksUp (not .Values.certManager.enabled) }}true{{ else }}false{{ end }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      # The shutdown delay, and then up to 15 seconds for requests in flight.
      terminationGracePeriodSeconds: 30
      {{- include "berth.podSettings" . | nindent 6 }}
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
      containers:
      - name: berth
        {{- include "berth.containerSettings" . | nindent 8 }}
        args:
        - webhook
        - serve
        - --config=/etc/berth/config/berth.yaml
        - --namespace={{ .Release.Namespace }}
        - --listen=:{{ $port }}
        - --admin-listen=:{{ $adminPort }}
        - --shutdown-delay=10s
        {{- if $looksUp }}
        - --look-up-replicas
        {{- end }}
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
        - {name: https, containerPort: {{ $port }}}
        - {name: admin, containerPort: {{ $adminPort }}}
        resources: {{ .Values.resources | toJson }}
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
