{{- if (.Values.watch).enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "berth.watch.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "berth.watch.selectorLabels" . | nindent 4 }}
  # A pod that cannot read the cluster is not ready, and must still be asked why.
  publishNotReadyAddresses: true
  ports:
  - {name: admin, port: 8080, targetPort: admin}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "berth.watch.metadata" . | fromYaml) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "berth.watch.selectorLabels" . | nindent 6 }}
  endpoints:
  # Without honorLabels, Prometheus would replace a blocker's namespace with that of berth's own pod.
  - {port: admin, honorLabels: true, interval: {{ .Values.serviceMonitor.interval | quote }}}
{{- end }}
{{- if (.Values.watch.alerts).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (include "berth.watch.metadata" . | fromYaml) (dict "labels" (.Values.watch.alerts.labels | default dict)) | toYaml | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
