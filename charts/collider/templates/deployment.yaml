apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "collider.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      {{- include "collider.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "collider.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "collider.name" . }}
      enableServiceLinks: false
      nodeSelector:
        {{- merge (dict) (.Values.nodeSelector | default dict) (dict "kubernetes.io/os" "linux") | toYaml | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "collider.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        {{- if not .Values.clusterAssignsUserIds }}
        runAsUser: 65532
        runAsGroup: 65532
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: {{ include "collider.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --lease={{ include "collider.name" . }}
            {{- if .Values.namespaced }}
            - --namespace={{ .Release.Namespace }}
            {{- end }}
            - --max-concurrent-runs={{ .Values.maxConcurrentRuns }}
            {{- with .Values.maxConcurrentRunsPerNamespace }}
            - --max-concurrent-runs-per-namespace={{ . }}
            {{- end }}
            - --max-run-time={{ .Values.maxRunTime }}
            {{- if .Values.clusterAssignsUserIds }}
            - --fixed-user-ids=false
            {{- end }}
            - --network-policy={{ .Values.networkPolicy.enabled }}
            {{- if .Values.networkPolicy.required }}
            - --require-isolation
            {{- end }}
            - --runner-image={{ include "collider.image" . }}
            - --runner-pull-policy={{ .Values.image.pullPolicy }}
            {{- range $name, $image := .Values.images }}
            - --server-image={{ $name }}={{ $image }}
            {{- end }}
            {{- range $name, $part := .Values.sandbox }}
            - {{ printf "--%s-resources=%s" $name ($part.resources | default dict | toJson) | squote }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: RUST_LOG
              value: {{ .Values.logLevel | quote }}
          ports:
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 3
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
