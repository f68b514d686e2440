# docs/deployment.md explains this file. It reads these variables, from the shell or from .env:
# AWS_MCP_TOKEN, AWS_MCP_SEALED, and HOST_UID and HOST_GID, which own your ~/.aws.
services:
  aws-mcp:
    build: .
    image: aws-mcp
    restart: unless-stopped
    user: "${HOST_UID:-1000}:${HOST_GID:-1000}"
    environment:
      AWS_MCP_TRANSPORT: streamable-http
      AWS_MCP_TOKEN: ${AWS_MCP_TOKEN:?set it first, say to the output of openssl rand -hex 32}
      AWS_MCP_SEALED: ${AWS_MCP_SEALED:-}
      AWS_MCP_SANDBOX: ${AWS_MCP_SANDBOX:-auto}
      # A call takes up to twenty processes and threads. Further calls wait their turn.
      AWS_MCP_MAX_CALLS: "4"
      AWS_PROFILE: ${AWS_PROFILE:-}
      AWS_REGION: ${AWS_REGION:-}
    ports: ["127.0.0.1:8000:8000"]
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
          exec 3<>/dev/tcp/127.0.0.1/8000
          && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && grep -q ' 200 ' <&3
      interval: 30s
      timeout: 5s
