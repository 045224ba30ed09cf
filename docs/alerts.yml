# Alert rules for the metrics of `kseg doctor --prometheus`, run about every 10 minutes.
# A rule that waits (`for`) outlasts one run, so a single reading does not fire it.
groups:
  - name: kseg
    rules:
      - alert: KafkaDiskAbove85Percent
        expr: kseg_disk_used_bytes / kseg_disk_capacity_bytes >= 0.85
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Disk {{ $labels.disk }} of broker {{ $labels.broker }} is {{ $value | humanizePercentage }} full."

      - alert: KafkaDiskAbove90Percent
        expr: kseg_disk_used_bytes / kseg_disk_capacity_bytes >= 0.90
        labels:
          severity: critical
        annotations:
          summary: "Disk {{ $labels.disk }} of broker {{ $labels.broker }} is {{ $value | humanizePercentage }} full."

      - alert: KafkaDiskFullWithinWeek
        expr: kseg_disk_time_to_fill_seconds{percent="100"} < 7 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Disk {{ $labels.disk }} of broker {{ $labels.broker }} is full in {{ $value | humanizeDuration }}."

      - alert: KafkaDiskFullWithinDay
        expr: kseg_disk_time_to_fill_seconds{percent="100"} < 86400
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "Disk {{ $labels.disk }} of broker {{ $labels.broker }} is full in {{ $value | humanizeDuration }}."

      # Timestamps that are slightly out of order block a segment briefly, which is harmless.
      - alert: KafkaRetentionBlocked
        expr: kseg_topic_blocked_bytes > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanize1024 }}B of {{ $labels.topic }} has expired, and stays behind an older segment."

      - alert: KafkaCleanerStalled
        expr: kseg_topic_cleaner_stalled_bytes > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanize1024 }}B of {{ $labels.topic }} waits for a cleaner that makes no progress."

      # After a failed run the old file stays, and the exporter goes on serving it.
      - alert: KsegReportStale
        expr: time() - kseg_report_timestamp_seconds > 3600
        labels:
          severity: warning
        annotations:
          summary: "The newest kseg report on {{ $labels.instance }} is {{ $value | humanizeDuration }} old."

      # For a copy, or a selection of topics, the disk's fullness is unknown and no rule on it can fire.
      - alert: KsegDiskUseUnknown
        expr: kseg_disk_log_bytes unless kseg_disk_used_bytes
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "kseg cannot tell how full {{ $labels.disk }} is: give it the whole log directory and --capacity."
