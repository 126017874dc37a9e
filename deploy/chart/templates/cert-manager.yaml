{{- if and (eq .Values.admission "webhook") .Values.certManager.enabled }}
{{- $name := include "berth.name" . }}
{{- $metadata := include "berth.metadata" . | fromYaml }}
{{- if not .Values.certManager.issuerRef }}
# A lasting authority, so that renewing the serving certificate leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- set $metadata "name" (printf "%s-root" $name) | toYaml | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- set $metadata "name" (printf "%s-ca" $name) | toYaml | nindent 2 }}
spec:
  isCA: true
  commonName: berth webhook CA
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  secretName: {{ $name }}-ca
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "berth.metadata" . | nindent 2 }}
spec:
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA}
  secretName: {{ $name }}-issued-tls
  issuerRef: {{ .Values.certManager.issuerRef | default (dict "name" $name) | toJson }}
{{- end }}
