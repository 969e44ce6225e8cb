version: v2
lint:
  use:
    - STANDARD
  ignore:
    # gRPC's health protocol fixes these names.
    - grpc
