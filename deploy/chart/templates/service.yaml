{{- if eq .Values.admission "webhook" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "berth.selectorLabels" . | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: https}
  - {name: admin, port: 8080, targetPort: admin}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "berth.metadata" . | fromYaml) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" . | nindent 6 }}
  endpoints:
  - {port: admin, interval: {{ .Values.serviceMonitor.interval | quote }}}
{{- end }}
{{- end }}
