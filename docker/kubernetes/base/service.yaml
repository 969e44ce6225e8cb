# Headless, so that dns:///tokendrop:50051 gives a client every replica. Behind
# one virtual address, all of a client's calls would share one connection.
apiVersion: v1
kind: Service
metadata:
  name: tokendrop
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: tokendrop
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: metrics, port: 9090}
