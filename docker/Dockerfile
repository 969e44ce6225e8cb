# From the root of the checkout:
#   docker build -f docker/Dockerfile -t tokendrop .
#   docker build -f docker/Dockerfile -t tokendrop:cuda --build-arg VARIANT=cuda .
#   docker build -f docker/Dockerfile -t tokendrop:slim --build-arg VARIANT=slim .
#   docker build -f docker/Dockerfile -t tokendrop:demo --target demo .
#
# CUDA's libraries come with LibTorch and the driver from the container runtime,
# so all variants have the same base.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
ARG VARIANT=cpu
# Only what running needs goes on: no headers, archives or code generators.
RUN if [ "${VARIANT}" = slim ]; then ./run install /opt/tokendrop --slim; \
    else TOKENDROP_ENV=${VARIANT} ./run install /opt/tokendrop; fi \
    && cd /opt/tokendrop \
    && rm -rf include lib/cmake lib/tokendrop/bin lib/tokendrop/include \
    && find . -name '*.a' -delete

FROM ${BASE} AS runtime
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /opt/tokendrop /opt/tokendrop
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin tokendrop
ENV PATH=/opt/tokendrop/bin:$PATH \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
# gRPC, health alone, and metrics. --http-listen=0.0.0.0:8080 opens the last.
EXPOSE 50051 50052 9090 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["tokendrop", "health", "--server", "127.0.0.1:50052"]
ENTRYPOINT ["tokendrop-server", "--listen=0.0.0.0:50051", \
    "--health-listen=0.0.0.0:50052", "--metrics-listen=0.0.0.0:9090"]

# Holds the bundled models, which are for non-commercial use only.
FROM runtime AS demo
COPY examples/models /models
COPY examples/sample /sample
CMD ["--model=/models/baseline", "--model=/models/token-drop", "--model=/models/robust"]

# The default target: mount a model at /model.
FROM runtime AS server
CMD ["--model=/model"]
