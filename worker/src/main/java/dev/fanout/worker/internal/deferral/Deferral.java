package dev.fanout.worker.internal.deferral;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A request to park a task. It consumes no attempt.
 *
 * @param returnInterval if not null, the task may go back to the store, and such tasks become due this far apart
 * @param resumePoint where the task continues, or null to start from the beginning
 */
public record Deferral(
        DeferralReason reason,
        Duration delay,
        @Nullable ResumePoint resumePoint,
        @Nullable Duration returnInterval) {
    public Deferral(DeferralReason reason, Duration delay, @Nullable ResumePoint resumePoint) {
        this(reason, delay, resumePoint, null);
    }

    /** The progress of an attempt, such as the next request of a redirect chain. It is opaque to the queue. */
    public interface ResumePoint {}
}
