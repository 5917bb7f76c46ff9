{{- if and .Values.aggregatedRoles.enabled (not .Values.namespaced) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "collider.name" . }}-view
  labels:
    {{- include "collider.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [collider.dev]
    resources: [collisionexperiments, collisionruns]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "collider.name" . }}-edit
  labels:
    {{- include "collider.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # Not their status, which holds the verdicts.
  - apiGroups: [collider.dev]
    resources: [collisionexperiments, collisionruns]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
