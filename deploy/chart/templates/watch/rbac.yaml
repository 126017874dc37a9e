{{- if (.Values.watch).enabled }}
{{- $name := printf "%s-watch" (include "berth.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "berth.watch.metadata" . | nindent 2 }}
{{- if not .Values.watch.clusterRole }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "berth.watch.clusterMetadata" . | nindent 2 }}
rules:
  {{- (.Files.Get "files/read.yaml" | fromYaml).rules | toYaml | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- /* A binding's role cannot be changed, so another role gets a binding of another name. */}}
  {{- $binding := list $name .Values.watch.clusterRole | compact | join "-" }}
  {{- set (include "berth.watch.clusterMetadata" . | fromYaml) "name" $binding | toYaml | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Values.watch.clusterRole | default $name | quote }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
