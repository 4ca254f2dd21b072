package dev.fanout.producer.internal.schedule;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.time.CronSchedule;
import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.concurrent.LogContext;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.producer.internal.run.RunLauncher;
import dev.fanout.store.cluster.InstallationRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.job.ScheduleRepository;
import dev.fanout.store.run.RunRepository;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts runs at their fire times, according to the database clock. */
public final class CronTrigger implements PollingLoop.BackgroundTask {
    private static final Logger log = LoggerFactory.getLogger(CronTrigger.class);
    private static final Duration MIN_POLL_INTERVAL = Duration.ofMillis(20);
    private static final Duration MAX_POLL_INTERVAL = Duration.ofMillis(500);

    /** The result of a trigger: the id of the started run, or the reason why it was skipped. */
    public record TriggerResult(
            Instant fireTime, @Nullable Long run, @Nullable String skipReason) {}

    private final Database database;
    private final DefinitionCache definitions;
    private final Predicate<JobSource> sourceFilter;

    /** {@code sourceFilter} selects the sources whose jobs this trigger starts. */
    public CronTrigger(Database database, DefinitionCache definitions, Predicate<JobSource> sourceFilter) {
        this.database = database;
        this.definitions = definitions;
        this.sourceFilter = sourceFilter;
    }

    @Override
    public Duration runOnce() {
        Instant now = database.query(InstallationRepository::getDatabaseTime);
        List<Duration> delays = new ArrayList<>(List.of(MAX_POLL_INTERVAL));
        IsolatedIteration.runForEach(
                database.query(sql -> ScheduleRepository.listScheduledJobs(sql, definitions, sourceFilter)),
                scheduled -> {
                    Duration delay = Duration.between(
                            now, requireNonNull(scheduled.job().schedule()).getNextFireTime(scheduled.lastFireTime()));
                    if (delay.isNegative() || delay.isZero()) {
                        fireIfDue(scheduled.source(), scheduled.job())
                                .ifPresent(trigger -> logTrigger(scheduled.job(), trigger));
                        delay = MIN_POLL_INTERVAL;
                    }
                    delays.add(delay);
                });
        return Collections.min(delays);
    }

    /** Fires the trigger for the latest due fire time of {@code job}, unless another scheduler has locked the job. */
    public Optional<TriggerResult> fireIfDue(JobSource source, JobDefinition job) {
        CronSchedule schedule = requireNonNull(job.schedule());
        return database.queryInTransaction(transaction -> ScheduleRepository.tryLockSchedule(transaction, job)
                .flatMap(state -> schedule.findLatestFireTime(state.lastFireTime(), state.now())
                        .flatMap(fireTime -> fireTrigger(transaction, source, job, fireTime, state.isPaused()))));
    }

    private static Optional<TriggerResult> fireTrigger(
            Transaction transaction, JobSource source, JobDefinition job, Instant fireTime, boolean isPaused) {
        OverlapPolicy.Decision decision = OverlapPolicy.decide(
                job.allowsOverlap(), isPaused, RunRepository.listActiveScheduledRuns(transaction, job.name()));
        if (decision instanceof OverlapPolicy.Postpone) {
            return Optional.empty();
        }
        ScheduleRepository.recordTrigger(transaction, job.name(), fireTime, decision instanceof OverlapPolicy.Skip);
        return Optional.of(
                decision instanceof OverlapPolicy.Skip skip
                        ? new TriggerResult(fireTime, null, skip.reason())
                        : new TriggerResult(
                                fireTime, RunLauncher.startScheduledRun(transaction, source, job, fireTime), null));
    }

    private static void logTrigger(JobDefinition job, TriggerResult trigger) {
        if (trigger.run() != null) {
            try (LogContext context = LogContext.ofRun(job.name(), trigger.run())) {
                log.info("Run {} of {} started for {}", trigger.run(), job.name(), trigger.fireTime());
            }
        } else {
            log.info("Skipped the scheduled run of {} at {}: {}", job.name(), trigger.fireTime(), trigger.skipReason());
        }
    }
}
