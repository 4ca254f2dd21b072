package dev.fanout.worker.internal;

import java.time.Duration;

/**
 * A worker's limits: the thread count and, for each job, the number of messages per poll and per buffer.
 *
 * @param maxOutage how long partitions (and, on shutdown, unstored outcomes) are retained during a PostgreSQL outage
 */
public record WorkerLimits(int threads, int maxPollRecords, Duration maxOutage) {
    private static final int POLLS_PER_BUFFER = 10;

    /** Returns the maximum number of buffered tasks per job: queued, running, or being stored. */
    public int getBufferCapacity() {
        return Math.max(POLLS_PER_BUFFER * maxPollRecords, 4 * threads + maxPollRecords);
    }
}
