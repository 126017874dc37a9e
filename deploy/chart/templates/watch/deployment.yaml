{{- /* `helm upgrade --reuse-values` brings no defaults for values that the installed chart did not have. */}}
{{- $watch := .Values.watch | default dict }}
{{- if $watch.enabled }}
{{- $name := printf "%s-watch" (include "berth.name" .) }}
{{- $config := merge (dict "routing" .Values.routing) ($watch.config | default dict) | toYaml }}
{{- $resources := dict "requests" (dict "cpu" "100m" "memory" "128Mi") "limits" (dict "cpu" "2" "memory" "1Gi") }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "berth.watch.metadata" . | nindent 2 }}
data:
  berth.yaml: |
    {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "berth.watch.metadata" . | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "berth.watch.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "berth.watch.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      # The configuration is read once, so a change must replace the pod.
      annotations: {{ merge (dict "checksum/config" (sha256sum $config)) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "berth.podSettings" . | nindent 6 }}
      containers:
      - name: berth
        {{- include "berth.containerSettings" . | nindent 8 }}
        args:
        - watch
        - --config=/etc/berth/config/berth.yaml
        - --listen=:8080
        - --interval={{ $watch.interval | default "5m" }}
        {{- range $watch.args }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: admin, containerPort: 8080}
        resources: {{ $watch.resources | default $resources | toJson }}
        volumeMounts:
        - {name: config, mountPath: /etc/berth/config, readOnly: true}
      volumes:
      - name: config
        configMap: {name: {{ $name }}}
{{- else if eq .Values.admission "none" }}
  {{- fail "With admission=none and without watch.enabled, the chart would install nothing." }}
{{- end }}
