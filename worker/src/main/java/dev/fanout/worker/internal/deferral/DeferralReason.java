package dev.fanout.worker.internal.deferral;

import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import java.time.Duration;

/** What a parked task waits for. The tasks of a job that have equal reasons resume together. */
public sealed interface DeferralReason {
    /** The rate limit or the concurrency limit of {@code job} for a host or a step. */
    record RateLimit(String resource, String job) implements DeferralReason {}

    /** {@code host} has requested a delay, with Retry-After or a rate limit header. */
    record HostBlocked(String host) implements DeferralReason {}

    /** The circuit breaker of a host or a step is open. */
    record CircuitOpen(String resource, long runId) implements DeferralReason {}

    /** The task must run alone, because it may have crashed its worker, and other tasks are still running. */
    record Isolation() implements DeferralReason {}

    /** The heap budget has had no room for the task's body. */
    record HeapFull() implements DeferralReason {}

    record DatabaseOutage() implements DeferralReason {}

    /** Returns the state of a job whose tasks all wait for this reason. */
    default WorkerJobState describeState(String job) {
        if (this instanceof RateLimit) {
            return WorkerJobState.unblocked(job, true);
        }
        if (this instanceof HostBlocked blocked) {
            return WorkerJobState.blocked(
                    job,
                    StallCause.HOST,
                    "waits for " + blocked.host()
                            + ", which has requested a delay with Retry-After or a rate limit header",
                    Duration.ZERO);
        }
        if (this instanceof CircuitOpen open) {
            return WorkerJobState.blocked(
                    job, StallCause.CIRCUIT, "waits for the circuit breaker of " + open.resource(), Duration.ZERO);
        }
        return this instanceof DatabaseOutage
                ? WorkerJobState.blocked(job, StallCause.STORE, "cannot reach the database", Duration.ZERO)
                : WorkerJobState.blocked(
                        job, StallCause.THREADS, "waits for other tasks to finish, or to free the heap", Duration.ZERO);
    }
}
