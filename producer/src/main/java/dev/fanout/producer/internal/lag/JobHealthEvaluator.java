package dev.fanout.producer.internal.lag;

import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.report.BacklogQueries;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The one rule that decides whether a job's due work is advancing. Work advances if an outcome was stored recently, or
 * if a worker reports that it is running a task. The rule therefore does not depend on the job's timeouts. It does no
 * I/O.
 */
final class JobHealthEvaluator {
    /** Due work that has not advanced for this long is stalled. */
    static final Duration STALL_THRESHOLD = Duration.ofSeconds(30);

    /** How long a healthy scheduler may take to plan a run, publish its messages or end it. */
    static final Duration SCHEDULER_GRACE_PERIOD = Duration.ofSeconds(10);

    /** {@code reason} is null where {@code health} is self-explanatory, and {@code cause} unless work has stopped. */
    record Evaluation(
            JobHealth health,
            @Nullable StallCause cause,
            @Nullable String reason) {
        static Evaluation of(JobHealth health, Stall stall) {
            return new Evaluation(health, stall.cause(), stall.reason());
        }
    }

    private JobHealthEvaluator() {}

    static Evaluation evaluate(HealthIndicators indicators) {
        BacklogQueries.JobActivity activity = indicators.activity();
        if (activity.paused()) {
            return new Evaluation(JobHealth.PAUSED, null, null);
        }
        Optional<Stall> feedStall = findFeedStall(indicators);
        if (feedStall.isPresent()) {
            return Evaluation.of(JobHealth.STALLED, indicators.serverStall().orElse(feedStall.get()));
        }
        if (activity.activeRunCount() == 0 && !isIntakeStalled(indicators)) {
            return new Evaluation(
                    JobHealth.IDLE,
                    null,
                    indicators.serverStall().map(Stall::reason).orElse(describeSpareWorkers(indicators)));
        }
        boolean isGrowing = indicators
                .earlierPendingCount()
                .filter(count -> count < countDueTasks(indicators.backlog()))
                .isPresent();
        return indicators
                .serverStall()
                .map(stall -> Evaluation.of(JobHealth.STALLED, stall))
                .or(() -> findMissingWorkers(indicators).map(stall -> Evaluation.of(JobHealth.NO_WORKERS, stall)))
                .or(() -> findSchedulerStall(indicators)
                        .or(() -> findMissingHandler(indicators, activity.awaitedHandlers(), true))
                        .or(() -> findFailingWorker(indicators))
                        .or(() -> findOpenCircuit(indicators))
                        .or(() -> findBlockedWork(indicators))
                        .map(stall -> Evaluation.of(JobHealth.STALLED, stall)))
                .orElseGet(() -> new Evaluation(
                        isGrowing ? JobHealth.FALLING_BEHIND : JobHealth.DRAINING,
                        null,
                        indicators.restrictions().stream()
                                .map(Restriction::reason)
                                .findFirst()
                                .orElse(describeSpareWorkers(indicators))));
    }

    /** Probes keep a few tasks moving, so an open circuit is a stall even if outcomes are stored. */
    private static Optional<Stall> findOpenCircuit(HealthIndicators indicators) {
        return indicators.restrictions().stream()
                .filter(restriction -> restriction.state() == Restriction.State.OPEN
                        && (restriction.openSeconds() >= STALL_THRESHOLD.toSeconds()
                                || !indicators.activity().hasRecentOutcome()))
                .findFirst()
                .map(restriction -> new Stall(StallCause.CIRCUIT, restriction.reason()));
    }

    /** Changes can wait after their run has ended. */
    private static Optional<Stall> findFeedStall(HealthIndicators indicators) {
        return indicators
                .feedBacklog()
                .filter(backlog ->
                        backlog.idleTime().compareTo(backlog.error() == null ? STALL_THRESHOLD : SCHEDULER_GRACE_PERIOD)
                                > 0)
                .map(backlog -> new Stall(StallCause.FEED, backlog.describeWait()));
    }

    /** A large inbox takes long to move, so its age counts only while nothing else shows progress. */
    private static boolean isIntakeStalled(HealthIndicators indicators) {
        return indicators.oldestIntakeAge().compareTo(STALL_THRESHOLD) > 0
                && !(indicators.activity().isRelaying() && indicators.activity().hasRecentOutcome());
    }

    private static long countDueTasks(JobLag.Metrics metrics) {
        return metrics.pending() - metrics.retriesNotDue();
    }

    private static boolean isOverdue(JobLag.Metrics metrics) {
        return metrics.oldestSeconds() > STALL_THRESHOLD.toSeconds();
    }

    private static @Nullable String describeSpareWorkers(HealthIndicators indicators) {
        int spareCount = indicators.members().size() - indicators.partitionCount();
        return spareCount <= 0
                ? null
                : spareCount + " of " + indicators.members().size()
                        + " workers are spare, with no partition; raise partitions: to use them";
    }

    private static Optional<Stall> findMissingWorkers(HealthIndicators indicators) {
        boolean hasPendingTasks = indicators.backlog().pending() > 0;
        if (!indicators.members().isEmpty()
                || (!hasPendingTasks
                        && (indicators.activity().isPlanning()
                                || findSchedulerStall(indicators).isPresent()))) {
            return Optional.empty();
        }
        return findFailingWorker(indicators)
                .or(() -> indicators.workers().isEmpty()
                        ? Optional.empty()
                        : findMissingHandler(indicators, indicators.requiredHandlers(), false))
                .or(() -> Optional.of(new Stall(
                        StallCause.WORKERS,
                        "start one with fanout worker"
                                + (hasPendingTasks ? "" : "; the run is also waiting for a scheduler"))));
    }

    private static Optional<Stall> findMissingHandler(
            HealthIndicators indicators, List<String> handlers, boolean mustConsumeJob) {
        return handlers.stream()
                .filter(handler -> indicators.workers().stream()
                        .noneMatch(worker -> (!mustConsumeJob || worker.state() != null)
                                && worker.handlers().contains(handler)))
                .findFirst()
                .map(handler -> new Stall(
                        StallCause.HANDLER,
                        "no worker of this job has the handler " + handler
                                + "; start one that has it, or cancel the run"));
    }

    private static Optional<Stall> findSchedulerStall(HealthIndicators indicators) {
        BacklogQueries.JobActivity activity = indicators.activity();
        if (isIntakeStalled(indicators)) {
            return Optional.of(
                    new Stall(StallCause.SCHEDULER, "due tasks are not being dispatched; is a scheduler running?"));
        }
        boolean isRunWaiting = activity.unplannedTime().compareTo(STALL_THRESHOLD) > 0
                || (indicators.backlog().pending() == 0
                        && activity.timeSinceChange().compareTo(SCHEDULER_GRACE_PERIOD) > 0);
        if (isRunWaiting && !activity.isPlanning()) {
            return Optional.of(new Stall(
                    StallCause.SCHEDULER,
                    "a run is waiting to be planned or ended; is a scheduler running, or is a table locked?"));
        }
        boolean needsRelay = indicators.oldestUnpublishedAge().compareTo(SCHEDULER_GRACE_PERIOD) > 0
                || !activity.awaitedHandlers().isEmpty();
        return needsRelay && !activity.isRelaying()
                ? Optional.of(new Stall(StallCause.SCHEDULER, "messages are not being sent; is a scheduler running?"))
                : Optional.empty();
    }

    /** One worker can stop its own partitions while the other workers make progress. */
    private static Optional<Stall> findFailingWorker(HealthIndicators indicators) {
        return findWorkerStall(indicators, state -> state.failingMillis() > STALL_THRESHOLD.toMillis())
                .or(() -> indicators.members().stream()
                        .filter(member -> isOverdue(member.metrics())
                                && indicators.workers().stream()
                                        .noneMatch(worker -> worker.worker().equals(member.worker())))
                        .findFirst()
                        .map(member -> new Stall(
                                StallCause.WORKERS,
                                "worker " + member.worker()
                                        + " owns partitions, but sends no heartbeat to the database")));
    }

    private static Optional<Stall> findBlockedWork(HealthIndicators indicators) {
        if (!isOverdue(indicators.backlog())
                || indicators.activity().hasRecentOutcome()
                || indicators.workers().stream()
                        .map(WorkerRepository.JobReport::state)
                        .anyMatch(state -> state != null && state.isWorking())) {
            return Optional.empty();
        }
        return findWorkerStall(indicators, state -> true)
                .or(() -> Optional.of(
                        indicators.oldestUnpublishedAge().compareTo(SCHEDULER_GRACE_PERIOD) > 0
                                ? new Stall(
                                        StallCause.SCHEDULER,
                                        "messages are not being sent; the scheduler's log has the error")
                                : new Stall(
                                        StallCause.KAFKA,
                                        "tasks are due, but the workers receive no messages from Kafka")));
    }

    private static Optional<Stall> findWorkerStall(HealthIndicators indicators, Predicate<WorkerJobState> filter) {
        for (WorkerRepository.JobReport worker : indicators.workers()) {
            WorkerJobState state = worker.state();
            if (state != null && state.cause() != null && filter.test(state)) {
                return Optional.of(new Stall(state.cause(), "worker " + worker.worker() + " " + state.detail()));
            }
        }
        return Optional.empty();
    }
}
