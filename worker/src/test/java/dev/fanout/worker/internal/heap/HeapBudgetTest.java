package dev.fanout.worker.internal.heap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.concurrent.Threads;
import dev.fanout.worker.internal.SettableClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HeapBudgetTest {
    private final SettableClock clock = new SettableClock();
    private final HeapBudget budget = new HeapBudget(800, clock);
    private final HeapBudget.Account greedyJob = budget.openAccount();
    private final HeapBudget.Account otherJob = budget.openAccount();

    private CompletableFuture<Long> startWaiting(HeapBudget.Account account, long bytes) {
        int waiterCount = budget.getWaiterCount();
        CompletableFuture<Long> reservation =
                CompletableFuture.supplyAsync(() -> account.reserveBytes(bytes), body -> Threads.start("waiter", body));
        Awaitility.await().pollInterval(Duration.ofMillis(5)).until(() -> budget.getWaiterCount() > waiterCount);
        return reservation;
    }

    @Test
    void oversizedRequestGetsJobsWholeShare() {
        assertThat(greedyJob.reserveBytes(5_000)).isEqualTo(600);
    }

    @Test
    void smallRequestPassesWaitingLargeRequests() {
        greedyJob.reserveBytes(600);
        CompletableFuture<Long> largeReservation = startWaiting(otherJob, 600);

        assertThat(budget.openAccount().reserveBytes(100)).isEqualTo(100);

        greedyJob.close();
        assertThat(largeReservation.join()).isEqualTo(600);
    }

    @Test
    void jobThatUsesLeastGoesFirst() {
        greedyJob.reserveBytes(600);
        CompletableFuture<Long> greedyReservation = startWaiting(greedyJob, 500);
        CompletableFuture<Long> otherReservation = startWaiting(otherJob, 500);

        greedyJob.addBytes(-550);

        assertThat(otherReservation.join()).isEqualTo(500);
        assertThat(greedyReservation).isNotDone();
        otherJob.close();
    }

    @Test
    void waitEndsIfNothingIsReleased() {
        greedyJob.addBytes(600);
        CompletableFuture<Long> reservation = startWaiting(greedyJob, 100);

        clock.advanceTime(HeapBudget.RELEASE_TIMEOUT);

        assertThat(reservation.join()).isZero();
    }
}
