package dev.fanout.worker.internal.consumer;

import dev.fanout.worker.internal.FatalErrorHandler;
import dev.fanout.worker.internal.dispatch.JobQueue;
import dev.fanout.worker.internal.outcome.OutcomeWriter;
import java.time.Duration;

/** Decides when a worker stops waiting for a job's outcomes to be stored. Thread-safe. */
public final class DrainPolicy {
    /** Drain timeout after a fatal worker error. Bounded because the writer or a pool thread may have terminated. */
    private static final Duration DRAIN_TIMEOUT_AFTER_FAILURE = Duration.ofSeconds(30);

    private final JobQueue jobQueue;
    private final OutcomeWriter writer;
    private final FatalErrorHandler fatalErrorHandler;
    private final Duration maxOutage;

    public DrainPolicy(
            JobQueue jobQueue, OutcomeWriter writer, FatalErrorHandler fatalErrorHandler, Duration maxOutage) {
        this.jobQueue = jobQueue;
        this.writer = writer;
        this.fatalErrorHandler = fatalErrorHandler;
        this.maxOutage = maxOutage;
    }

    boolean shouldAbandonDrain(Duration drainTime) {
        return (fatalErrorHandler.hasFailed() && drainTime.compareTo(DRAIN_TIMEOUT_AFTER_FAILURE) > 0)
                || (jobQueue.isStopping() && writer.hasBeenFailingFor(maxOutage));
    }

    /** Returns true if stopping would not stall the assigned partitions until a long task finishes. */
    boolean canStopImmediately() {
        return jobQueue.getRunningCount() == 0 || writer.hasBeenFailingFor(maxOutage);
    }
}
