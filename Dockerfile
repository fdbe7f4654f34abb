FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
# Go uses its own default while this is empty.
ARG GOPROXY
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -tags goolm -trimpath -buildvcs=false \
    -ldflags="-s -w ${VERSION:+-X github.com/ohmo-dev/ohmo/internal/version.Number=$VERSION}" \
    -o /out/ ./cmd/ohmo ./cmd/oh

# `--target small` has the sandbox, git and the reader of PDFs.
FROM debian:trixie-slim AS small
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    bubblewrap ca-certificates curl git openssh-client poppler-utils procps tini tzdata \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --shell /bin/bash ohmo \
    && install -d -m 700 -o ohmo -g ohmo /run/ohmo
COPY --from=build /out/ /usr/local/bin/

# Replicas share the home folder, so each keeps its address and token outside it.
ENV HOME=/home/ohmo \
    LANG=C.UTF-8 \
    OHMO_HTTP_LISTEN=0.0.0.0:7420 \
    OHMO_RUN_DIR=/run/ohmo \
    OHMO_SUPERVISED=1
USER 10001:10001
WORKDIR /home/ohmo
VOLUME /home/ohmo
EXPOSE 7420
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s CMD ["ohmo", "gateway", "health"]
# tini reaps what the agent's commands leave behind.
ENTRYPOINT ["tini", "--", "ohmo"]
CMD ["gateway", "run"]

# The default adds a browser, gh, Node and Python.
FROM small AS full
USER root
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    chromium fonts-dejavu-core fonts-wqy-microhei gh nodejs npm python3 python3-pip python3-venv \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
# Chromium's own sandbox needs user namespaces, which most container runtimes refuse.
RUN echo 'unshare --user true 2>/dev/null || export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"' >/etc/chromium.d/container
USER 10001:10001
