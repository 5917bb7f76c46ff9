apiVersion: v1
kind: Service
metadata:
  {{- include "collider.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "collider.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
