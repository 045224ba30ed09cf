# Diagnoses the volume of a broker whose pod keeps crashing, so that kubectl exec cannot reach it.
# Put in your own pod, claim, user and image. Then read: kubectl logs job/kseg-doctor-kafka-0
apiVersion: batch/v1
kind: Job
metadata:
  name: kseg-doctor-kafka-0
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      # Use the broker's own user and fsGroup, so that kseg can read its files.
      securityContext: {runAsUser: 1001, runAsNonRoot: true, fsGroup: 1001, fsGroupChangePolicy: OnRootMismatch}
      # A crashing pod keeps its node, and the node keeps the volume. Remove this if the pod is gone.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {statefulset.kubernetes.io/pod-name: kafka-0}
      containers:
        - name: kseg
          image: kseg:1.0.0
          args: [doctor, /var/lib/kafka/data, --all, --fail-on, never]
          volumeMounts:
            # Mount it where the broker does, so that the printed commands have the broker's paths.
            - {name: data, mountPath: /var/lib/kafka/data, readOnly: true}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: data-kafka-0, readOnly: true}}
