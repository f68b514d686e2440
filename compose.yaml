# docs/deployment.md explains this file. It takes each of the server's settings from the shell or
# from .env, and HOST_UID and HOST_GID, which own your ~/.aws.
services:
  aws-mcp:
    build: .
    image: aws-mcp
    restart: unless-stopped
    user: "${HOST_UID:-1000}:${HOST_GID:-1000}"
    environment:
      AWS_MCP_TOKEN: ${AWS_MCP_TOKEN:?set it first, say to the output of openssl rand -hex 32}
      AWS_MCP_TRANSPORT: ${AWS_MCP_TRANSPORT:-streamable-http}
      AWS_MCP_HOST: ${AWS_MCP_HOST:-0.0.0.0}
      AWS_MCP_PORT: ${AWS_MCP_PORT:-8000}
      AWS_MCP_AUDIT_LOG: ${AWS_MCP_AUDIT_LOG:-stderr}
      # A call takes up to twenty processes and threads. Further calls wait their turn.
      AWS_MCP_MAX_CALLS: ${AWS_MCP_MAX_CALLS:-4}
      # An empty value leaves the server's own default.
      AWS_MCP_TOKEN_FILE: ${AWS_MCP_TOKEN_FILE:-}
      AWS_MCP_ANONYMOUS: ${AWS_MCP_ANONYMOUS:-}
      AWS_MCP_ALLOWED_HOSTS: ${AWS_MCP_ALLOWED_HOSTS:-}
      AWS_MCP_ALLOWED_ORIGINS: ${AWS_MCP_ALLOWED_ORIGINS:-}
      AWS_MCP_HTTP_IDLE: ${AWS_MCP_HTTP_IDLE:-}
      AWS_MCP_SHUTDOWN_GRACE: ${AWS_MCP_SHUTDOWN_GRACE:-}
      AWS_MCP_TIMEOUT: ${AWS_MCP_TIMEOUT:-}
      AWS_MCP_MAX_OUTPUT: ${AWS_MCP_MAX_OUTPUT:-}
      AWS_MCP_SANDBOX: ${AWS_MCP_SANDBOX:-}
      AWS_MCP_SANDBOX_BACKEND: ${AWS_MCP_SANDBOX_BACKEND:-}
      AWS_MCP_SANDBOX_CREDENTIALS: ${AWS_MCP_SANDBOX_CREDENTIALS:-}
      AWS_MCP_TOOL_ACCESS: ${AWS_MCP_TOOL_ACCESS:-}
      AWS_MCP_SEALED: ${AWS_MCP_SEALED:-}
      AWS_MCP_ENDPOINTS: ${AWS_MCP_ENDPOINTS:-}
      AWS_MCP_TUNNELS: ${AWS_MCP_TUNNELS:-}
      AWS_MCP_PROFILES: ${AWS_MCP_PROFILES:-}
      AWS_MCP_READ_ONLY: ${AWS_MCP_READ_ONLY:-}
      AWS_MCP_CONFIRM: ${AWS_MCP_CONFIRM:-}
      AWS_MCP_ALLOW: ${AWS_MCP_ALLOW:-}
      AWS_MCP_DENY: ${AWS_MCP_DENY:-}
      AWS_MCP_ASK: ${AWS_MCP_ASK:-}
      AWS_MCP_GATEWAY: ${AWS_MCP_GATEWAY:-}
      AWS_MCP_LANDLOCK_ABI: ${AWS_MCP_LANDLOCK_ABI:-}
      AWS_MCP_WORKSPACE: ${AWS_MCP_WORKSPACE:-}
      AWS_MCP_READ_PATHS: ${AWS_MCP_READ_PATHS:-}
      AWS_MCP_WRITE_PATHS: ${AWS_MCP_WRITE_PATHS:-}
      AWS_MCP_HELPER_PATHS: ${AWS_MCP_HELPER_PATHS:-}
      AWS_MCP_PASS_ENV: ${AWS_MCP_PASS_ENV:-}
      AWS_MCP_CLI: ${AWS_MCP_CLI:-}
      AWS_MCP_UNDO: ${AWS_MCP_UNDO:-}
      AWS_MCP_WARM: ${AWS_MCP_WARM:-}
      AWS_MCP_WARM_IDLE: ${AWS_MCP_WARM_IDLE:-}
      AWS_MCP_LOG_LEVEL: ${AWS_MCP_LOG_LEVEL:-}
      AWS_PROFILE: ${AWS_PROFILE:-}
      AWS_REGION: ${AWS_REGION:-}
    ports: ["127.0.0.1:${AWS_MCP_PORT:-8000}:${AWS_MCP_PORT:-8000}"]
    volumes: ["~/.aws:/home/appuser/.aws:ro"]
    read_only: true
    tmpfs: ["/tmp:size=512m,mode=1777,noexec"]
    security_opt: ["no-new-privileges:true"]
    cap_drop: [ALL]
    pids_limit: 100
    stop_grace_period: 30s
    healthcheck:
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/${AWS_MCP_PORT:-8000}
          && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && grep -q ' 200 ' <&3
      interval: 30s
      timeout: 5s
