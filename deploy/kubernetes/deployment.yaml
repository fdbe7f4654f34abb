apiVersion: apps/v1
kind: Deployment
metadata:
  name: ohmo
  labels:
    app.kubernetes.io/name: ohmo
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: ohmo
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ohmo
    spec:
      # The agent runs commands here, and has no business with the cluster.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start opens every key on the volume to the group, and ssh refuses it.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: ohmo
      containers:
        - name: ohmo
          image: ohmo
          envFrom:
            - secretRef:
                name: ohmo
          env:
            # Named apart, so that without it no pod starts. Each would use SQLite.
            - name: OHMO_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: ohmo
                  key: OHMO_DATABASE_URL
          ports:
            - name: http
              containerPort: 7420
          # It listens only once the database is migrated.
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          # This passes while the database is away, which a restart would not mend.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          lifecycle:
            # Webhooks keep arriving until the service has dropped this pod.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            # Mostly for the agent's commands.
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /home/ohmo
            - name: run
              mountPath: /run/ohmo
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: home
          persistentVolumeClaim:
            claimName: ohmo
        - name: run
          emptyDir:
            medium: Memory
        - name: tmp
          emptyDir: {}
