# Prometheus alert rules for a scheduler's /metrics. Every scheduler reports the same values, so the rules use max.
groups:
  - name: fanout
    rules:
      - alert: FanoutSchedulerMissing
        expr: absent(fanout_server_up{role="scheduler"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No scheduler is being scraped, so triggers, retries and child tasks may be waiting.

      - alert: FanoutServerUnreachable
        expr: min by (server) (fanout_server_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Fanout cannot reach {{ $labels.server }}. Nothing is lost, and work resumes when the server is reachable.

      - alert: FanoutJobStuck
        expr: max by (job_name, cause) (fanout_stall) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} is making no progress (cause: {{ $labels.cause }}). See fanout lag {{ $labels.job_name }}."

      - alert: FanoutJobFallingBehind
        expr: max by (job_name) (fanout_verdict{verdict="falling behind"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} creates tasks faster than it completes them. Add workers."

      - alert: FanoutRunFailed
        expr: max by (job_name) (fanout_last_run_failed) == 1
        labels: {severity: warning}
        annotations:
          summary: The last run of {{ $labels.job_name }} failed. See fanout runs {{ $labels.job_name }}.

      - alert: FanoutDeadTasks
        expr: max by (job_name) (fanout_dead_tasks) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has {{ $value }} dead tasks. Retry or dismiss them."

      - alert: FanoutTicksSkipped
        expr: max by (job_name) (delta(fanout_skipped_ticks[1h])) > 0 unless max by (job_name) (max_over_time(fanout_verdict{verdict="paused"}[1h])) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} skipped a trigger because its previous run was still active."

      - alert: FanoutScheduleOrphaned
        expr: max by (job_name) (fanout_schedule_orphaned) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} has a schedule, but no running scheduler has loaded the job."

      - alert: FanoutJobFileBroken
        expr: max by (job_name) (fanout_load_error) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The job file of {{ $labels.job_name }} fails to load. See fanout jobs.
