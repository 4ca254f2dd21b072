package dev.fanout.producer.internal.coordinator;

import dev.fanout.api.RunSummary;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.concurrent.LogContext;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.producer.internal.run.RunLifecyclePolicy;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.run.RunPlanner;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.run.RunRepository;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans new runs and ends those whose tasks have all finished. Different jobs are planned concurrently. */
final class RunLifecycleLoop implements PollingLoop.BackgroundTask, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(RunLifecycleLoop.class);
    private static final long MIN_POLL_INTERVAL_MILLIS = 3;
    private static final long MAX_POLL_INTERVAL_MILLIS = 50;

    private static final Duration FULL_SCAN_INTERVAL = Duration.ofSeconds(10);

    /** After a longer gap between iterations, a change may no longer count as recent. */
    private static final Duration MAX_POLL_GAP = Duration.ofSeconds(1);

    private final Database database;
    private final RunPlanner planner;
    private final RunLifecycleService lifecycleService;
    private final @Nullable String jobFilter;
    private final Runnable onPlanned;
    private final ExecutorService plannerPool =
            Executors.newCachedThreadPool(runnable -> Threads.create("planner", runnable));

    private long lastFullScanNanos = System.nanoTime() - FULL_SCAN_INTERVAL.toNanos();
    private long lastPollNanos = lastFullScanNanos;
    private Set<Long> unplannedRunIds = Set.of();
    private long lastNotificationAtNanos = System.nanoTime();

    RunLifecycleLoop(
            Database database,
            RunPlanner planner,
            RunLifecycleService lifecycleService,
            @Nullable String jobFilter,
            Runnable onPlanned) {
        this.database = database;
        this.planner = planner;
        this.lifecycleService = lifecycleService;
        this.jobFilter = jobFilter;
        this.onPlanned = onPlanned;
    }

    @Override
    public Duration runOnce() {
        List<RunSummary> dueRuns = listDueRuns();

        List<RunSummary> runsToPlan =
                dueRuns.stream().filter(RunLifecyclePolicy::needsPlanning).toList();
        runsToPlan.stream()
                .collect(Collectors.groupingBy(RunSummary::job, LinkedHashMap::new, Collectors.toList()))
                .forEach((job, runs) -> startInPool(job, runs, run -> {
                    planner.planRun(run.id());
                    onPlanned.run();
                }));
        notifyNewRuns(runsToPlan);
        IsolatedIteration.runForEach(
                dueRuns.stream().filter(RunLifecyclePolicy::canEnd).toList(), run -> {
                    if (lifecycleService.hasSlowEnd(run.id())) {
                        startInPool(run.job(), List.of(run), this::endRun);
                    } else {
                        endRun(run);
                    }
                });
        // The poll interval grows with the time since the last new run: short runs end promptly, long ones poll less.
        long intervalMillis =
                Duration.ofNanos(System.nanoTime() - lastNotificationAtNanos).toMillis() / 10;
        return Duration.ofMillis(
                Math.max(MIN_POLL_INTERVAL_MILLIS, Math.min(intervalMillis, MAX_POLL_INTERVAL_MILLIS)));
    }

    /** Most iterations read only the runs that have changed, so waiting runs cost almost nothing. */
    private List<RunSummary> listDueRuns() {
        long nowNanos = System.nanoTime();
        boolean isFullScan = NanoClock.SYSTEM.hasElapsed(lastFullScanNanos, FULL_SCAN_INTERVAL)
                || NanoClock.SYSTEM.hasElapsed(lastPollNanos, MAX_POLL_GAP);
        List<RunSummary> runs = database.query(sql -> isFullScan
                ? RunRepository.listDueRuns(sql, jobFilter)
                : RunRepository.listRecentlyDueRuns(sql, jobFilter));
        lastPollNanos = nowNanos;
        lastFullScanNanos = isFullScan ? nowNanos : lastFullScanNanos;
        return runs;
    }

    /** Notifies idle workers of new runs, since a schedule or an application may start one without a notification. */
    private void notifyNewRuns(List<RunSummary> runsToPlan) {
        runsToPlan.stream()
                .filter(run -> !unplannedRunIds.contains(run.id()))
                .map(RunSummary::job)
                .distinct()
                .forEach(job -> {
                    database.execute(sql -> RunNotificationListener.sendNotification(sql, job));
                    lastNotificationAtNanos = System.nanoTime();
                });
        unplannedRunIds = runsToPlan.stream().map(RunSummary::id).collect(Collectors.toSet());
    }

    private void endRun(RunSummary run) {
        lifecycleService.endRunIfComplete(run.id()).ifPresent(RunLifecycleLoop::logRunEnd);
    }

    /** Does nothing while the job has another transaction, because a later iteration finds the runs again. */
    private void startInPool(String job, List<RunSummary> runs, Consumer<RunSummary> action) {
        if (!database.getTransactionLimiter().tryAcquireSlot(job)) {
            return;
        }
        try {
            plannerPool.execute(() -> processRuns(job, runs, action));
        } catch (RejectedExecutionException e) {
            database.getTransactionLimiter().releaseSlot(job);
        }
    }

    private void processRuns(String job, List<RunSummary> runs, Consumer<RunSummary> action) {
        try {
            IsolatedIteration.runForEach(runs, run -> {
                if (!plannerPool.isShutdown()) {
                    action.accept(run);
                }
            });
        } catch (UnreachableException | DatabaseException e) {
            if (!plannerPool.isShutdown()) {
                log.warn("A run of {} is not planned or ended yet: {}; trying again", job, e.getMessage());
            }
            Threads.sleep(Duration.ofSeconds(1));
        } finally {
            database.getTransactionLimiter().releaseSlot(job);
        }
    }

    private static void logRunEnd(RunSummary run) {
        try (LogContext context = LogContext.ofRun(run.job(), run.id())) {
            log.info(
                    "Run {} of {} {}: {} tasks, {} dead{}",
                    run.id(),
                    run.job(),
                    run.state(),
                    run.total(),
                    run.dead(),
                    run.error() == null ? "" : "; " + run.error());
        }
    }

    @Override
    public void close() {
        if (jobFilter == null) {
            plannerPool.shutdownNow();
        } else {
            // A caller that repeatedly awaits a run with a short timeout would otherwise never see it planned.
            // The plan is rolled back if the caller closes its connections first.
            plannerPool.shutdown();
        }
    }
}
