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
{{- end }}
