# promtool test rules deploy/alerts-test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'fanout_server_up{role="scheduler",server="kafka"}', values: 1x20}
      - {series: 'fanout_stall{instance="a",job_name="stops",cause="workers"}', values: 0 0 1x18}
      - {series: 'fanout_stall{instance="b",job_name="stops",cause="workers"}', values: 0 0 1x18}
      - {series: 'fanout_verdict{job_name="paused-job",verdict="paused"}', values: 1x20}
      - {series: 'fanout_skipped_ticks{job_name="paused-job"}', values: 0+1x20}
      - {series: 'fanout_skipped_ticks{job_name="stops"}', values: 0 0 1x18}
      - {series: 'fanout_schedule_orphaned{job_name="dropped"}', values: 1x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: FanoutScheduleOrphaned
        exp_alerts:
          - exp_labels: {severity: critical, job_name: dropped}
            exp_annotations: {summary: "dropped has a schedule, but no running scheduler has loaded the job."}
      - {eval_time: 3m, alertname: FanoutJobStuck}
      - eval_time: 10m
        alertname: FanoutJobStuck
        exp_alerts:
          - exp_labels: {severity: critical, job_name: stops, cause: workers}
            exp_annotations: {summary: "stops is making no progress (cause: workers). See fanout lag stops."}
      - eval_time: 10m
        alertname: FanoutTicksSkipped
        exp_alerts:
          - exp_labels: {severity: warning, job_name: stops}
            exp_annotations: {summary: stops skipped a trigger because its previous run was still active.}
      - {eval_time: 10m, alertname: FanoutSchedulerMissing}
      - eval_time: 40m
        alertname: FanoutSchedulerMissing
        exp_alerts:
          - exp_labels: {severity: critical, role: scheduler}
            exp_annotations: {summary: "No scheduler is being scraped, so triggers, retries and child tasks may be waiting."}
