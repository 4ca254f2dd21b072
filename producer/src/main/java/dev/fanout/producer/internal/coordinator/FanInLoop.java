package dev.fanout.producer.internal.coordinator;

import dev.fanout.internal.concurrent.Backoff;
import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.producer.internal.run.FanInService;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.task.FanInRepository;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Advances the fan-ins of active runs. A run's end does so too, so a short run does not wait for this loop. */
final class FanInLoop implements PollingLoop.BackgroundTask {
    private static final long CHANGES_PER_VACUUM = 2_000;

    /** Each pass rewrites the fan-ins that have changed, so rarer passes cost less in total. */
    private static final long LINGER_FACTOR = 30;

    private static final Duration MAX_LINGER = Duration.ofSeconds(2);

    private final Database database;
    private final FanInService fanInService;
    private final @Nullable String jobFilter;
    private final Runnable onSubmitted;
    private final Backoff pollBackoff = new Backoff(Duration.ofMillis(100), Duration.ofMillis(500));
    private long unvacuumedCount;

    FanInLoop(Database database, FanInService fanInService, @Nullable String jobFilter, Runnable onSubmitted) {
        this.database = database;
        this.fanInService = fanInService;
        this.jobFilter = jobFilter;
        this.onSubmitted = onSubmitted;
    }

    @Override
    public Duration runOnce() {
        long startNanos = System.nanoTime();
        IsolatedIteration.runForEach(
                database.query(sql -> FanInRepository.listRunsWithChanges(sql, jobFilter)), runId -> {
                    unvacuumedCount += fanInService.advanceRun(runId);
                    pollBackoff.reset();
                    onSubmitted.run();
                });
        if (unvacuumedCount >= CHANGES_PER_VACUUM) {
            unvacuumedCount = 0;
            database.queryUnpooled(sql -> {
                FanInRepository.vacuumChanges(sql);
                return true;
            });
        }
        Duration linger = Collections.min(
                List.of(MAX_LINGER, Duration.ofNanos(LINGER_FACTOR * (System.nanoTime() - startNanos))));
        return Collections.max(List.of(linger, pollBackoff.getNextDelay()));
    }
}
