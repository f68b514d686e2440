# docs/deployment.md says what to change before you apply this.
apiVersion: v1
kind: Namespace
metadata:
  name: aws-mcp
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: aws-mcp
  namespace: aws-mcp
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aws-mcp
  namespace: aws-mcp
spec:
  replicas: 3
  selector:
    matchLabels: {app: aws-mcp}
  template:
    metadata:
      labels: {app: aws-mcp}
    spec:
      serviceAccountName: aws-mcp
      # Otherwise the Service below would set AWS_MCP_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: aws-mcp
          image: aws-mcp:2.0.0
          # Any other setting goes into this ConfigMap, such as AWS_MCP_READ_ONLY.
          envFrom:
            - configMapRef: {name: aws-mcp, optional: true}
          env:
            - {name: AWS_MCP_TRANSPORT, value: streamable-http}
            - {name: AWS_MCP_SANDBOX_CREDENTIALS, value: env}
            - name: AWS_MCP_ALLOWED_HOSTS
              value: aws-mcp,aws-mcp.aws-mcp,aws-mcp.aws-mcp.svc,aws-mcp.aws-mcp.svc.cluster.local
            - name: AWS_MCP_TOKEN
              valueFrom:
                secretKeyRef: {name: aws-mcp, key: token}
            - {name: AWS_REGION, value: us-east-1}
            - {name: AWS_ROLE_ARN, value: "arn:aws:iam::111122223333:role/aws-mcp"}
            - {name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/aws/token}
            # So that nothing falls back to the node's own role.
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
            - {name: XDG_CACHE_HOME, value: /var/cache}
          ports:
            - {name: http, containerPort: 8000}
          # On a node with no sandbox the server would run nothing, so the pod does not start there.
          startupProbe:
            exec: {command: [aws-mcp, run, "true"]}
            timeoutSeconds: 10
          # A replica that is not ready loses its clients, so a busy one is given time.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 2Gi, ephemeral-storage: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: cache, mountPath: /var/cache}
            - {name: web-identity, mountPath: /var/run/secrets/aws, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 5Gi}
        - name: cache
          emptyDir: {sizeLimit: 128Mi}
        - name: web-identity
          projected:
            sources:
              - serviceAccountToken: {audience: sts.amazonaws.com, path: token}
---
apiVersion: v1
kind: Service
metadata:
  name: aws-mcp
  namespace: aws-mcp
spec:
  selector: {app: aws-mcp}
  # A job, a question and a file live in one replica, so each client has to stay with its own. A day
  # is the longest timeout of a job, and the most that Kubernetes allows. An ingress defeats this.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
  ports:
    - {name: http, port: 8000, targetPort: http}
