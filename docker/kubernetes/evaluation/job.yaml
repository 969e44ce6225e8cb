# Evaluates /data/test.tsv in four shards against the Service. A pod that is
# retried goes on from its saved chunks. Afterwards: tokendrop merge shard-*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: tokendrop-eval
spec:
  completionMode: Indexed
  completions: 4 # Also in --shard below.
  parallelism: 4
  backoffLimitPerIndex: 3
  # Exit code 2 is wrong input, which no retry mends.
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      automountServiceAccountToken: false
      containers:
        - name: eval
          image: tokendrop
          command: [tokendrop, eval]
          args:
            - --server=dns:///tokendrop:50051
            - --data=/data/test.tsv
            - --shard=$(SHARD)/4
            - --state=/data/state
            - --output=/data/shard-$(SHARD).json
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            limits: {cpu: 500m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: tokendrop-eval}
