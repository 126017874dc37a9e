{{- if and (eq .Values.admission "webhook") .Values.warnings.enabled }}
{{- $name := include "berth.name" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "berth.webhookMetadata" . | nindent 2 }}
webhooks:
- name: warn.{{ $name }}.{{ .Release.Namespace }}.svc
  admissionReviewVersions: [v1]
  sideEffects: None
  # A missing warning is never a reason to refuse a write.
  failurePolicy: Ignore
  timeoutSeconds: {{ .Values.timeoutSeconds }}
  clientConfig:
    service: {namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}, path: /validate}
  rules:
  - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
  - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  - {apiGroups: [policy], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [poddisruptionbudgets]}
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [persistentvolumes]}
  - {apiGroups: [storage.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [storageclasses]}
  matchConditions:
  # What a controller makes has no author to warn.
  - name: has-no-controller
    expression: "!has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(o, has(o.controller) && o.controller)"
{{- if .Values.warnings.lookUpReplicas }}
{{- $metadata := set (include "berth.clusterMetadata" . | fromYaml) "name" (printf "%s-replicas" $name) | toYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $metadata | nindent 2 }}
rules:
- {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-replicas}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
{{- end }}
