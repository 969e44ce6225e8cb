# MODEL=/path/to/checkpoint docker compose -f docker/compose.yaml up server
x-server: &server
  volumes:
    - ${MODEL:?set MODEL to the absolute path of a model}:/model:ro
  ports:
    - 127.0.0.1:50051:50051
    - 127.0.0.1:9090:9090
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  # The server's --shutdown-delay and --shutdown-grace, and some to spare.
  stop_grace_period: 30s

name: tokendrop
services:
  server:
    <<: *server
    image: tokendrop
    build:
      context: ..
      dockerfile: docker/Dockerfile

  gpu-server:
    <<: *server
    profiles: [gpu]
    image: tokendrop:cuda
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        VARIANT: cuda
    command: [--model=/model, --device=cuda]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
