apiVersion: v1
kind: Service
metadata:
  name: ohmo
  labels:
    app.kubernetes.io/name: ohmo
spec:
  selector:
    app.kubernetes.io/name: ohmo
  ports:
    - name: http
      port: 7420
      targetPort: http
