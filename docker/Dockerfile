# From the root of the checkout:
#   docker build -f docker/Dockerfile -t tokendrop .
#   docker build -f docker/Dockerfile -t tokendrop:cuda --build-arg VARIANT=cuda .
#   docker build -f docker/Dockerfile -t tokendrop:slim --build-arg VARIANT=slim .
#   docker build -f docker/Dockerfile -t tokendrop:demo --target demo .
#
# CUDA's libraries come with LibTorch and the driver from the container runtime,
# so all variants have the same base.
ARG BASE=debian:12-slim
ARG VARIANT=cpu

FROM ${BASE} AS system-cpu
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*

FROM system-cpu AS system-cuda

# The slim image is the wheel, on the base's own Python.
FROM system-cpu AS system-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 \
    && rm -rf /var/lib/apt/lists/*

FROM system-${VARIANT} AS source
RUN apt-get update && apt-get install --yes --no-install-recommends curl
WORKDIR /src
COPY . .

FROM source AS build-cpu
ARG VARIANT
# Only what running needs goes on: no headers, archives or code generators.
RUN TOKENDROP_ENV=${VARIANT} ./run install /opt/tokendrop \
    && cd /opt/tokendrop \
    && rm -rf include lib/cmake lib/tokendrop/include \
    && find lib/tokendrop/bin -mindepth 1 ! -name 'python3*' -delete \
    && find . -name '*.a' -delete

FROM build-cpu AS build-cuda

FROM source AS build-slim
RUN apt-get install --yes --no-install-recommends python3-pip python3-venv \
    && ./run wheel /dist \
    && python3 -m venv --without-pip /opt/tokendrop \
    && pip --python /opt/tokendrop/bin/python install /dist/*.whl

FROM build-${VARIANT} AS build

FROM system-${VARIANT} AS runtime
COPY --from=build /opt/tokendrop /opt/tokendrop
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin tokendrop \
    && install --directory --owner 10001 /cache
ENV PATH=/opt/tokendrop/bin:$PATH \
    HF_HOME=/cache \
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
