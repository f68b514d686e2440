# Any Debian 12 base will do. Nothing of it but the files that assemble-root.sh names is shipped.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    ca-certificates cmake curl gcc jq libc6-dev libevent-dev libjansson-dev libseccomp-dev \
    libsqlite3-dev libssl-dev make mawk media-types pkg-config unzip

# The URL of a zip with AWS's build of the CLI. By default, the latest from AWS.
ARG CLI_URL=""
RUN curl -fsSL -o /tmp/cli.zip \
      "${CLI_URL:-https://awscli.amazonaws.com/awscli-exe-linux-$(uname -m).zip}" \
    && unzip -q /tmp/cli.zip -d /tmp/cli \
    && mv "$(find /tmp/cli -type d -name dist -prune | head -n 1)" /opt/aws-cli \
    && rm -r /tmp/cli /tmp/cli.zip /opt/aws-cli/aws_completer

COPY . /source
RUN cmake -S /source -B /build -DCMAKE_BUILD_TYPE=Release \
    && cmake --build /build --parallel "$(nproc)" \
    && install -s /build/aws-mcp /usr/local/bin/ \
    && /source/deploy/assemble-root.sh /image

FROM scratch
COPY --from=build /image /
USER 1000:1000
WORKDIR /tmp
# HTTP on every address, which the server refuses unless it is given a token.
ENV HOME=/home/appuser PATH=/usr/local/bin:/usr/bin LANG=C.UTF-8 AWS_MCP_HOST=0.0.0.0 \
    AWS_MCP_AUDIT_LOG=stderr
EXPOSE 8000
ENTRYPOINT ["aws-mcp"]
