apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ohmo
  labels:
    app.kubernetes.io/name: ohmo
spec:
  # Every replica writes here. Set storageClassName if the default class cannot do that.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
