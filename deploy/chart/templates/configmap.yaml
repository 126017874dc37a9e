{{- if eq .Values.admission "webhook" }}
# The server reloads it, so a change restarts nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
data:
  berth.yaml: |
    {{- dict "routing" .Values.routing | toYaml | nindent 4 }}
{{- end }}
