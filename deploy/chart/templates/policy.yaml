{{- if eq .Values.admission "policy" }}
{{- $routing := .Values.routing }}
{{- $serves := .Capabilities.APIVersions }}
{{- $isBeta := and ($serves.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy") (not ($serves.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy")) }}
{{- $version := .Values.policy.apiVersion | default (ternary "v1beta1" "v1" $isBeta) }}
{{- $selectors := list }}
{{- range $routing.exempt.selectors }}
  {{- $conditions := list }}
  {{- range $key, $value := .matchLabels }}
    {{- $conditions = append $conditions (list $key "In" $value) }}
  {{- end }}
  {{- range .matchExpressions }}
    {{- $conditions = append $conditions (concat (list .key .operator) (.values | default list)) }}
  {{- end }}
  {{- $selectors = append $selectors $conditions }}
{{- end }}
{{- $settings := dict "mode" $routing.mode "requests" $routing.require.requests "limits" $routing.require.limits }}
{{- $_ := set $settings "label" $routing.pool.label }}
{{- $_ := set $settings "taint" $routing.pool.taint }}
{{- $_ := set $settings "selectors" $selectors }}
{{- $variables := list }}
{{- range list "mode" "requests" "limits" "label" "taint" "selectors" }}
  {{- $variables = append $variables (dict "name" . "expression" (get $settings . | toJson)) }}
{{- end }}
{{- $spec := .Files.Get "files/policy.yaml" | fromYaml }}
{{- $_ := set $spec "variables" (concat $variables $spec.variables) }}
{{- $_ := set $spec "failurePolicy" .Values.failurePolicy }}
{{- $_ := set $spec.matchConstraints "namespaceSelector" (include "berth.namespaceSelector" . | fromYaml) }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
spec:
  {{- toYaml $spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "berth.name" . }}
{{- end }}
