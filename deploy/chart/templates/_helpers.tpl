{{- define "berth.name" -}}
{{- ternary .Release.Name (printf "%s-berth" .Release.Name) (contains "berth" .Release.Name) -}}
{{- end }}

{{- define "berth.selectorLabels" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "berth.labels" -}}
{{ include "berth.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The name and labels of an object outside any namespace. */}}
{{- define "berth.clusterMetadata" -}}
name: {{ include "berth.name" . }}
labels:
  {{- include "berth.labels" . | nindent 2 }}
{{- end }}

{{- define "berth.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "berth.clusterMetadata" . }}
{{- end }}

{{- define "berth.webhookMetadata" -}}
{{ include "berth.clusterMetadata" . }}
{{- if or .Values.certManager.enabled .Values.disableAdmissionsEnforcer }}
annotations:
  {{- if .Values.certManager.enabled }}
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "berth.name" . }}
  {{- end }}
  {{- if .Values.disableAdmissionsEnforcer }}
  admissions.enforcer/disabled: "true"
  {{- end }}
{{- end }}
{{- end }}

{{/* Leaving berth's own namespace out is what lets its pods start while none is running, also under Fail. */}}
{{- define "berth.namespaceSelector" -}}
matchExpressions:
- key: kubernetes.io/metadata.name
  operator: NotIn
  values: {{ append (.Values.routing.exempt.namespaces | default list) .Release.Namespace | uniq | toJson }}
{{- end }}
