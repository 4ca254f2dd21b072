package dev.fanout.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class JobTransactionLimiterTest {
    private final AtomicLong nanos = new AtomicLong();
    private final JobTransactionLimiter limiter = new JobTransactionLimiter(nanos::get);

    private List<String> acquireSlots(String prefix, int jobCount) {
        return IntStream.range(0, jobCount)
                .mapToObj(index -> prefix + index)
                .filter(limiter::tryAcquireSlot)
                .toList();
    }

    private void exceedSlowThreshold() {
        nanos.addAndGet(JobTransactionLimiter.SLOW_THRESHOLD.toNanos());
    }

    @Test
    void quickTransactionsShareQuickSlots() {
        assertThat(acquireSlots("job", 20)).hasSize(JobTransactionLimiter.QUICK_SLOTS);
    }

    @Test
    void jobGetsOneSlot() {
        assertThat(List.of(limiter.tryAcquireSlot("job"), limiter.tryAcquireSlot("job")))
                .containsExactly(true, false);
    }

    @Property(seed = "7", tries = 50)
    void jobsKnownToBeSlowLeaveSlotForQuickJob(@ForAll @IntRange(min = 1, max = 100) int slowJobCount) {

        for (int index = 0; index < slowJobCount; index++) {
            limiter.tryAcquireSlot("slow" + index);
            exceedSlowThreshold();
            limiter.releaseSlot("slow" + index);
        }

        List<String> runningJobs = acquireSlots("slow", slowJobCount);
        exceedSlowThreshold();

        assertThat(runningJobs).hasSize(Math.min(slowJobCount, JobTransactionLimiter.SLOW_SLOTS));
        assertThat(limiter.tryAcquireSlot("quick")).isTrue();
        Stream.concat(runningJobs.stream(), Stream.of("quick")).forEach(limiter::releaseSlot);
    }

    @Test
    void transactionsThatBecomeSlowAreBounded() {
        int runningCount = 0;
        for (int round = 0; round < 10; round++) {
            runningCount += acquireSlots("job", 100).size();
            exceedSlowThreshold();
        }

        assertThat(runningCount).isEqualTo(JobTransactionLimiter.QUICK_SLOTS + JobTransactionLimiter.SLOW_SLOTS);
    }
}
