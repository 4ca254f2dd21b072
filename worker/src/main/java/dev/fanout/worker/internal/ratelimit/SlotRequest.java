package dev.fanout.worker.internal.ratelimit;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepLimits;
import dev.fanout.store.cluster.RateLimitRepository;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.request.JobLimits;
import dev.fanout.worker.internal.request.PreparedRequest;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A task's request for a slot of a limited resource. {@code resumePoint} and {@code returnInterval} are as in
 * {@link Deferral}.
 */
public record SlotRequest(
        RateLimitRepository.Share share,
        Deferral.@Nullable ResumePoint resumePoint,
        @Nullable Duration returnInterval) {
    /** Increase of the slot interval over the configured rate, to compensate for network jitter. */
    private static final int MARGIN_PERCENT = 3;

    public static SlotRequest forHost(PreparedRequest request, JobLimits job) {
        return new SlotRequest(
                createShare(
                        request.getHost(),
                        job.name(),
                        job.http().interval(),
                        job.http().concurrency()),
                request.redirectCount() > 0 ? request : null,
                job.findReturnInterval());
    }

    /** Waiting tasks go back to the store only if tasks of another step may be behind them. */
    public static SlotRequest forStep(JobDefinition job, Step step, Deferral.@Nullable ResumePoint resumePoint) {
        StepLimits limits = step.limits();
        return new SlotRequest(
                createShare(getStepResource(job, step), job.name(), limits.interval(), limits.concurrency()),
                resumePoint,
                limits.hasRateOrConcurrencyLimit()
                                && job.listAllSteps().filter(Step::isTask).count() > 1
                        ? limits.interval()
                        : null);
    }

    private static String getStepResource(JobDefinition job, Step step) {
        return "step " + step.name() + " of " + job.name();
    }

    private static RateLimitRepository.Share createShare(
            String resource, String job, Duration interval, int concurrency) {
        return new RateLimitRepository.Share(
                resource, job, interval.plusNanos(interval.toNanos() / 100 * MARGIN_PERCENT), concurrency);
    }

    TaskDeferredException newDeferredException(DeferralReason reason, Duration delay) {
        return new TaskDeferredException(new Deferral(reason, delay, resumePoint, returnInterval));
    }
}
