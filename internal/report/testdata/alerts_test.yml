# Cases for `promtool test rules`.
rule_files: [../../../docs/alerts.yml]
evaluation_interval: 1m
tests:
  - name: disks at 84%, 85% and 90%
    interval: 1m
    input_series:
      - {series: 'kseg_disk_used_bytes{broker="1",disk="/data"}', values: 84x30}
      - {series: 'kseg_disk_capacity_bytes{broker="1",disk="/data"}', values: 100x30}
      - {series: 'kseg_disk_used_bytes{broker="2",disk="/data"}', values: 85x30}
      - {series: 'kseg_disk_capacity_bytes{broker="2",disk="/data"}', values: 100x30}
      - {series: 'kseg_disk_used_bytes{broker="3",disk="/data"}', values: 90x30}
      - {series: 'kseg_disk_capacity_bytes{broker="3",disk="/data"}', values: 100x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: KafkaDiskAbove85Percent
        exp_alerts: []
      - eval_time: 20m
        alertname: KafkaDiskAbove85Percent
        exp_alerts:
          - exp_labels: {severity: warning, broker: "2", disk: /data}
            exp_annotations: {summary: "Disk /data of broker 2 is 85% full."}
          - exp_labels: {severity: warning, broker: "3", disk: /data}
            exp_annotations: {summary: "Disk /data of broker 3 is 90% full."}
      - eval_time: 1m
        alertname: KafkaDiskAbove90Percent
        exp_alerts:
          - exp_labels: {severity: critical, broker: "3", disk: /data}
            exp_annotations: {summary: "Disk /data of broker 3 is 90% full."}

  - name: full in 2 hours, in 3 days, in 8 days and never
    interval: 1m
    input_series:
      - {series: 'kseg_disk_time_to_fill_seconds{broker="1",disk="/data",percent="100"}', values: 7200x70}
      - {series: 'kseg_disk_time_to_fill_seconds{broker="2",disk="/data",percent="100"}', values: 259200x70}
      - {series: 'kseg_disk_time_to_fill_seconds{broker="3",disk="/data",percent="100"}', values: 691200x70}
      - {series: 'kseg_disk_time_to_fill_seconds{broker="4",disk="/data",percent="100"}', values: Inf+0x70}
      - {series: 'kseg_disk_time_to_fill_seconds{broker="4",disk="/data",percent="85"}', values: 0x70}
    alert_rule_test:
      - eval_time: 20m
        alertname: KafkaDiskFullWithinDay
        exp_alerts:
          - exp_labels: {severity: critical, broker: "1", disk: /data, percent: "100"}
            exp_annotations: {summary: "Disk /data of broker 1 is full in 2h 0m 0s."}
      - eval_time: 65m
        alertname: KafkaDiskFullWithinWeek
        exp_alerts:
          - exp_labels: {severity: warning, broker: "1", disk: /data, percent: "100"}
            exp_annotations: {summary: "Disk /data of broker 1 is full in 2h 0m 0s."}
          - exp_labels: {severity: warning, broker: "2", disk: /data, percent: "100"}
            exp_annotations: {summary: "Disk /data of broker 2 is full in 3d 0h 0m 0s."}

  - name: a block that lasts, and one that passes
    interval: 1m
    input_series:
      - {series: 'kseg_topic_blocked_bytes{topic="gps"}', values: 2048x130}
      - {series: 'kseg_topic_blocked_bytes{topic="late"}', values: 2048x30 stale}
      - {series: 'kseg_topic_blocked_bytes{topic="(other)"}', values: 0x130}
    alert_rule_test:
      - eval_time: 20m
        alertname: KafkaRetentionBlocked
        exp_alerts: []
      - eval_time: 125m
        alertname: KafkaRetentionBlocked
        exp_alerts:
          - exp_labels: {severity: warning, topic: gps}
            exp_annotations: {summary: "2kiB of gps has expired, and stays behind an older segment."}

  - name: a stalled cleaner
    interval: 1m
    input_series:
      - {series: 'kseg_topic_cleaner_stalled_bytes{topic="__consumer_offsets"}', values: 3145728x70}
      - {series: 'kseg_topic_cleaner_stalled_bytes{topic="(other)"}', values: 0x70}
    alert_rule_test:
      - eval_time: 30m
        alertname: KafkaCleanerStalled
        exp_alerts: []
      - eval_time: 65m
        alertname: KafkaCleanerStalled
        exp_alerts:
          - exp_labels: {severity: warning, topic: __consumer_offsets}
            exp_annotations: {summary: "3MiB of __consumer_offsets waits for a cleaner that makes no progress."}

  - name: a job that stopped, and one that runs
    interval: 1m
    input_series:
      - {series: 'kseg_report_timestamp_seconds{instance="stopped"}', values: 0x90}
      - {series: 'kseg_report_timestamp_seconds{instance="running"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 59m
        alertname: KsegReportStale
        exp_alerts: []
      - eval_time: 90m
        alertname: KsegReportStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: stopped}
            exp_annotations: {summary: "The newest kseg report on stopped is 1h 30m 0s old."}

  - name: a disk whose use is unknown
    interval: 1m
    input_series:
      - {series: 'kseg_disk_log_bytes{broker="1",disk="/data"}', values: 5x70}
      - {series: 'kseg_disk_log_bytes{broker="2",disk="/data"}', values: 5x70}
      - {series: 'kseg_disk_used_bytes{broker="2",disk="/data"}', values: 9x70}
    alert_rule_test:
      - eval_time: 65m
        alertname: KsegDiskUseUnknown
        exp_alerts:
          - exp_labels: {severity: warning, broker: "1", disk: /data}
            exp_annotations: {summary: "kseg cannot tell how full /data is: give it the whole log directory and --capacity."}
