{{- define "collider.name" -}}
{{- ternary .Release.Name (printf "%s-collider" .Release.Name) (contains "collider" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "collider.selector" -}}
app.kubernetes.io/name: collider
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "collider.labels" -}}
{{ include "collider.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{/* The name, namespace and labels of most objects. Further labels may follow it. */}}
{{- define "collider.metadata" -}}
name: {{ include "collider.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "collider.labels" . | nindent 2 }}
{{- end -}}

{{- define "collider.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
