# Any Debian 12 base will do. Nothing of it but the files that assemble-root.sh names is shipped.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    ca-certificates cmake curl gcc gpg jq libc6-dev libevent-dev libexpat1-dev libjansson-dev \
    libseccomp-dev libsqlite3-dev libssl-dev make mawk media-types pkg-config unzip

ARG CLI_VERSION=2.36.47
# The key of the AWS CLI team, as AWS's guide to installing the CLI gives it.
ARG CLI_KEY_FINGERPRINT=FB5DB77FD5C118B80511ADA8A6310ACC4672475C
# Other sources for the zip, with its signature at CLI_URL.sig, and for the key. The checks stay.
ARG CLI_URL=""
ARG CLI_KEY_URL=""
COPY deploy/fetch-cli.sh /
RUN /fetch-cli.sh /opt/aws-cli && rm /opt/aws-cli/aws_completer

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
