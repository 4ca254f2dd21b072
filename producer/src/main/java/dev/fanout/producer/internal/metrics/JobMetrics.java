package dev.fanout.producer.internal.metrics;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.RowCounts;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Throttle;
import dev.fanout.internal.kafka.OperationDeniedException;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.lag.JobHealth;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.producer.internal.lag.LagCalculator;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.report.JobSummaryQueries;
import dev.fanout.store.report.RunQueries;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Every job's metrics, measured when they are scraped. The label is {@code job_name}: Prometheus owns {@code job}. */
public final class JobMetrics {

    private enum Meter {
        LAG("Messages that the job's group has not committed past"),
        PENDING_TASKS("Tasks that have not ended"),
        RETRIES_NOT_DUE("Pending tasks whose retry delay has not elapsed"),
        SCHEDULED_TASKS("Enqueued tasks that are not due"),
        TASKS_PER_SECOND("Tasks that ended, per second over the last minute"),
        OLDEST_TASK_SECONDS("How long the oldest pending task has been due"),
        DRAIN_SECONDS("Estimated time to finish the pending tasks at the current rate"),
        WORKERS("Members of the job's group"),
        VERDICT("1 for the job's current health status, and 0 for the others"),
        STALL("1 for the cause that stops the job's due work, and 0 for the others"),
        RESTRICTION("1 for each host or step that stops or slows the job's tasks"),
        DEAD_TASKS("Dead tasks that have not been retried or dismissed"),
        LAST_RUN_FAILED("1 if the last run that ended has failed"),
        RUN_ROWS("Rows that the current or latest run has inserted, updated, left unchanged or removed"),
        LAST_SUCCESS_TIMESTAMP_SECONDS("When the last successful run ended"),
        SKIPPED_TICKS("Scheduled fire times that started no run"),
        SCHEDULE_ORPHANED("1 if the job has a schedule that no running scheduler has loaded"),
        LOAD_ERROR("1 if the job file does not load");

        private final String help;

        Meter(String help) {
            this.help = help;
        }
    }

    private final ReportService reportService;
    private final LagCalculator lagCalculator;
    private final Map<Meter, MultiGauge> gauges = new EnumMap<>(Meter.class);
    private final Map<Meter, List<MultiGauge.Row<?>>> rows = new EnumMap<>(Meter.class);
    private final Throttle refreshThrottle = new Throttle(Duration.ofSeconds(2));

    public JobMetrics(ReportService reportService, LagCalculator lagCalculator, MeterRegistry registry) {
        this.reportService = reportService;
        this.lagCalculator = lagCalculator;
        for (Meter meter : Meter.values()) {
            gauges.put(
                    meter,
                    MultiGauge.builder("fanout." + meter.name().toLowerCase(Locale.ROOT))
                            .description(meter.help)
                            .register(registry));
        }
    }

    /** Omits metrics that cannot be measured, so that a stale value is never reported as current. */
    public void refreshGauges(boolean includeJobMetrics) {
        if (!refreshThrottle.hasDelayElapsed()) {
            return;
        }
        long startNanos = System.nanoTime();
        rows.clear();
        try {
            if (includeJobMetrics) {
                reportService.listJobSummaries().forEach(this::measureJob);
            }
        } catch (UnreachableException | KafkaException e) {
            LoggerFactory.getLogger(JobMetrics.class).debug("Omitting job metrics that cannot be measured", e);
        }
        gauges.forEach((meter, gauge) -> gauge.register(rows.getOrDefault(meter, List.of()), true));
        refreshThrottle.startDelay(System.nanoTime() - startNanos);
    }

    private void measureJob(JobSummaryQueries.JobSummary job) {
        String name = job.name();
        Tags tags = Tags.of(
                "job_name",
                name != null
                        ? name
                        : String.valueOf(Path.of(requireNonNull(job.file())).getFileName()));
        addRow(Meter.LOAD_ERROR, tags, job.error() == null ? 0 : 1);
        if (name == null) {
            return;
        }
        RunQueries.RunHealth runHealth = reportService.getRunHealth(name);
        addRow(Meter.DEAD_TASKS, tags, runHealth.deadTasks());
        addRow(Meter.LAST_RUN_FAILED, tags, runHealth.hasLastRunFailed() ? 1 : 0);
        addRow(
                Meter.LAST_SUCCESS_TIMESTAMP_SECONDS,
                tags,
                job.lastSuccess() == null ? null : job.lastSuccess().getEpochSecond());
        addRow(Meter.SCHEDULE_ORPHANED, tags, job.lacksScheduler() ? 1 : 0);
        addRow(Meter.SKIPPED_TICKS, tags, job.skippedTriggerCount());
        reportService
                .findCurrentRun(name)
                .ifPresent(run ->
                        run.tables().forEach((table, counts) -> addTableRows(tags.and("table", table), counts)));
        try {
            addLagRows(tags, lagCalculator.measureLag(name));
        } catch (KafkaException | OperationDeniedException e) {
            // Kafka responds, but rejects a request for this job, so its work cannot be shown to advance.
            LoggerFactory.getLogger(JobMetrics.class).debug("The lag of {} cannot be measured", name, e);
            addRow(Meter.VERDICT, tags.and("verdict", JobHealth.STALLED.getLabel()), 1);
            addStallRows(tags, StallCause.KAFKA);
        }
    }

    private void addTableRows(Tags tags, RowCounts counts) {
        Map.of(
                        "inserted",
                        counts.inserted(),
                        "updated",
                        counts.updated(),
                        "unchanged",
                        counts.unchanged(),
                        "removed",
                        counts.removed())
                .forEach((change, count) -> addRow(Meter.RUN_ROWS, tags.and("change", change), count));
    }

    private void addLagRows(Tags tags, JobLag lag) {
        lag.partitions()
                .forEach(partition -> addRow(
                        Meter.LAG,
                        tags.and("partition", String.valueOf(partition.partition())),
                        partition.metrics().lag()));
        addRow(Meter.PENDING_TASKS, tags, lag.total().pending());
        addRow(Meter.RETRIES_NOT_DUE, tags, lag.total().retriesNotDue());
        addRow(Meter.SCHEDULED_TASKS, tags, lag.scheduled());
        addRow(Meter.TASKS_PER_SECOND, tags, lag.total().rate());
        addRow(Meter.OLDEST_TASK_SECONDS, tags, lag.total().oldestSeconds());
        addRow(Meter.DRAIN_SECONDS, tags, lag.total().drainSeconds());
        addRow(Meter.WORKERS, tags, lag.workers().size());
        for (JobHealth jobHealth : JobHealth.values()) {
            addRow(Meter.VERDICT, tags.and("verdict", jobHealth.getLabel()), jobHealth == lag.health() ? 1 : 0);
        }
        addStallRows(tags, lag.stallCause());
        lag.restrictions()
                .forEach(restriction -> addRow(
                        Meter.RESTRICTION,
                        tags.and(
                                "resource",
                                restriction.resource(),
                                "state",
                                restriction.state().getLabel()),
                        1));
    }

    private void addStallRows(Tags tags, @Nullable StallCause actualCause) {
        for (StallCause cause : StallCause.values()) {
            addRow(Meter.STALL, tags.and("cause", cause.getLabel()), cause == actualCause ? 1 : 0);
        }
    }

    private void addRow(Meter meter, Tags tags, @Nullable Number value) {
        if (value != null) {
            rows.computeIfAbsent(meter, unused -> new ArrayList<>()).add(MultiGauge.Row.of(tags, value));
        }
    }
}
