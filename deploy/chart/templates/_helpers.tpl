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

{{/* The pods of watch have another name, so that the webhook's Service and budget do not select them. */}}
{{- define "berth.watch.selectorLabels" -}}
app.kubernetes.io/name: berth-watch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "berth.watch.labels" -}}
{{ merge (include "berth.watch.selectorLabels" . | fromYaml) (include "berth.labels" . | fromYaml) | toYaml }}
{{- end }}

{{- define "berth.watch.clusterMetadata" -}}
name: {{ include "berth.name" . }}-watch
labels:
  {{- include "berth.watch.labels" . | nindent 2 }}
{{- end }}

{{- define "berth.watch.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "berth.watch.clusterMetadata" . }}
{{- end }}

{{/* What the pods of the webhook and of watch have in common. */}}
{{- define "berth.podSettings" -}}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
priorityClassName: {{ .Values.priorityClassName | quote }}
imagePullSecrets: {{ .Values.imagePullSecrets | toJson }}
nodeSelector: {{ .Values.nodeSelector | toJson }}
tolerations: {{ .Values.tolerations | toJson }}
securityContext: {{ mergeOverwrite $security (.Values.podSecurityContext | default dict) | toJson }}
{{- end }}

{{- define "berth.containerSettings" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
readinessProbe:
  httpGet: {path: /readyz, port: admin}
  periodSeconds: 2
  timeoutSeconds: 2
livenessProbe:
  httpGet: {path: /healthz, port: admin}
  timeoutSeconds: 5
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
