{{- if eq .Values.admission "webhook" }}
{{- $name := include "berth.name" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "berth.webhookMetadata" . | nindent 2 }}
webhooks:
- name: route.{{ $name }}.{{ .Release.Namespace }}.svc
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: {{ .Values.failurePolicy }}
  timeoutSeconds: {{ .Values.timeoutSeconds }}
  # So that a sidecar that a later webhook injects is seen.
  reinvocationPolicy: IfNeeded
  # The caBundle is left to the server or to cert-manager, so that an upgrade does not reset it.
  clientConfig:
    service: {namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}, path: /mutate}
  # Never UPDATE: a pod's affinity cannot change, so every update of an older pod would be refused.
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  namespaceSelector:
    {{- include "berth.namespaceSelector" . | nindent 4 }}
  # These pods are never routed, so an outage of the server should not hold them up.
  matchConditions:
    {{- (.Files.Get "files/policy.yaml" | fromYaml).matchConditions | toYaml | nindent 2 }}
{{- end }}
