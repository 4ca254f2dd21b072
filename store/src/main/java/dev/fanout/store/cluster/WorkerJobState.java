package dev.fanout.store.cluster;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one job is doing on one worker, as its heartbeat reports it.
 *
 * @param isWorking whether a task is running, is being stored, or waits for the job's own rate limit
 * @param cause why the job's tasks cannot proceed, or null
 * @param detail the predicate of a sentence about the worker that explains {@code cause}
 * @param failingMillis how long the same operation has been failing, or 0
 */
public record WorkerJobState(
        String job, boolean isWorking, @Nullable StallCause cause, String detail, long failingMillis) {
    public static WorkerJobState unblocked(String job, boolean isWorking) {
        return new WorkerJobState(job, isWorking, null, "", 0);
    }

    public static WorkerJobState blocked(String job, StallCause cause, String detail, Duration failingTime) {
        return new WorkerJobState(job, false, cause, detail, failingTime.toMillis());
    }
}
