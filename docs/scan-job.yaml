# Saves the facts of one broker's volume as a scan file. Put in your own pod, claims, user and image.
apiVersion: batch/v1
kind: Job
metadata:
  name: kseg-scan-kafka-0
spec:
  backoffLimit: 1
  template:
    spec:
      restartPolicy: Never
      # Use the broker's own user and fsGroup, so that kseg can read its files and write the scan.
      securityContext: {runAsUser: 1001, runAsNonRoot: true, fsGroup: 1001, fsGroupChangePolicy: OnRootMismatch}
      # A ReadWriteOnce volume can be mounted a second time only on the node that has it.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {statefulset.kubernetes.io/pod-name: kafka-0}
      containers:
        - name: kseg
          image: kseg:1.0.0
          args: [scan, /var/lib/kafka/data, --fail-on, never, -o, /scans/kafka-0.scan]
          volumeMounts:
            - {name: data, mountPath: /var/lib/kafka/data, readOnly: true}
            - {name: scans, mountPath: /scans}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: data-kafka-0, readOnly: true}}
        - {name: scans, persistentVolumeClaim: {claimName: kseg-scans}}
