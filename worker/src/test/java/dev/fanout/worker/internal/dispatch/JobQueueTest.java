package dev.fanout.worker.internal.dispatch;

import static dev.fanout.worker.internal.TestTasks.LIMITS;
import static dev.fanout.worker.internal.TestTasks.PARTITION_COUNT;
import static dev.fanout.worker.internal.TestTasks.createPartition;
import static dev.fanout.worker.internal.TestTasks.enqueueTasks;
import static dev.fanout.worker.internal.TestTasks.startTask;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.SettableClock;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.BeforeTry;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Drives a queue on one thread, as the worker's threads would. */
class JobQueueTest {
    private final SettableClock clock = new SettableClock();
    private Dispatcher dispatcher;
    private JobQueue queue;
    private ConsumerControl control;

    @BeforeEach
    @BeforeTry
    void createQueue() {
        dispatcher = new Dispatcher(LIMITS, clock);
        queue = dispatcher.createJobQueue();
        control = queue.getConsumerControl();
    }

    private void finishTask(InFlightTask task, int millis) {
        queue.finishTask(task, Outcome.skipped(task.getTask(), millis));
    }

    private List<InFlightTask> storeFinishedTasks(long transactionMillis) {
        List<InFlightTask> tasks = queue.takeFinishedTasks(Duration.ZERO);
        queue.releaseStoredTasks(tasks, transactionMillis * 1_000_000);
        return tasks;
    }

    private boolean isFetchable(int partition, int assignedCount) {
        return !control.selectFetchablePartitions(List.of(createPartition(partition)), assignedCount)
                .isEmpty();
    }

    private boolean canStartTask() {
        return queue.getNanosUntilStart(clock.getNanos()) == 0;
    }

    private static Deferral createDeferral(long delayNanos) {
        return new Deferral(new DeferralReason.RateLimit("host", "job"), Duration.ofNanos(delayNanos), null);
    }

    private static JobRepository.JobStatus createStatus(boolean isPaused, Map<Long, Long> retryGenerationsByRun) {
        return new JobRepository.JobStatus("job", isPaused, List.of(), List.of(List.of()), retryGenerationsByRun);
    }

    @Property(seed = "9", tries = 200)
    void committableOffsetNeverPassesUnstoredTaskAndLimitsAreRespected(@ForAll long seed) {
        Random random = new Random(seed);
        long[] positions = new long[PARTITION_COUNT];
        Set<InFlightTask> unstored = new HashSet<>();
        List<InFlightTask> running = new ArrayList<>();
        int startedCount = 0;
        for (int iteration = 0; iteration < 500; iteration++) {
            clock.advanceTime(Duration.ofNanos(1));
            int partition = random.nextInt(PARTITION_COUNT);
            int operation = random.nextInt(10);
            if (operation < 2 && isFetchable(partition, PARTITION_COUNT)) {
                List<InFlightTask> polled = enqueueTasks(
                        queue, partition, positions[partition], 1 + random.nextInt(LIMITS.maxPollRecords()));
                positions[partition] += polled.size();
                unstored.addAll(polled);
            } else if (operation < 6 && running.size() < LIMITS.threads() && canStartTask()) {
                running.add(startTask(dispatcher));
                startedCount++;
            } else if (operation < 8 && !running.isEmpty()) {
                finishTask(running.remove(random.nextInt(running.size())), InFlightLimiter.SHORT_TASK_MILLIS);
            } else if (operation == 8 && !running.isEmpty()) {
                queue.parkTask(running.remove(0), createDeferral(random.nextInt(20)));
                startedCount--;
            } else if (operation == 9) {
                List<InFlightTask> stored = storeFinishedTasks(random.nextInt(12));
                stored.forEach(unstored::remove);
                startedCount -= stored.size();
            }
            assertThat(queue.getBufferedCount())
                    .isEqualTo(unstored.size())
                    .isLessThanOrEqualTo(LIMITS.getBufferCapacity());
            assertThat(startedCount).isLessThanOrEqualTo(2 * LIMITS.threads());
            assertThat(control.getCommittableOffset(createPartition(partition), positions[partition]))
                    .isEqualTo(unstored.stream()
                            .filter(task -> task.getPartition() == partition)
                            .mapToLong(InFlightTask::getOffset)
                            .min()
                            .orElse(positions[partition]));
        }
    }

    @Test
    void writerLingersUpToHalfOfSpareCapacityWhileTasksRemain() {
        IntStream.range(0, 20).forEach(transaction -> storeFinishedTasks(10));
        enqueueTasks(queue, 0, 0, 3);
        List<InFlightTask> running =
                Stream.generate(() -> startTask(dispatcher)).limit(3).toList();

        finishTask(running.get(0), 100);
        assertThat(queue.shouldLinger(0)).isTrue();
        finishTask(running.get(1), 100);
        assertThat(queue.shouldLinger(0)).isFalse();
        storeFinishedTasks(10);
        finishTask(running.get(2), 100);
        assertThat(queue.shouldLinger(0)).as("after the last task").isFalse();
    }

    @Test
    void partitionsAreServedRoundRobin() {
        enqueueTasks(queue, 0, 0, 3);
        enqueueTasks(queue, 1, 0, 2);

        assertThat(Stream.generate(() -> startTask(dispatcher).getPartition()).limit(5))
                .containsExactly(0, 1, 0, 1, 0);
    }

    @Test
    void duplicateMessageIsDropped() {
        TaskMessage message = enqueueTasks(queue, 0, 0, 3).get(0).getMessage();

        assertThat(queue.addPolledTasks(List.of(new InFlightTask(0, 3, message))))
                .isEmpty();
    }

    @Test
    void revocationDrainsOnlyRevokedPartitionsAndCommitsOnlyStoredTasks() {
        enqueueTasks(queue, 0, 10, 3);
        enqueueTasks(queue, 1, 0, 2);
        InFlightTask revoked = startTask(dispatcher);
        startTask(dispatcher);

        control.beginRevocation(List.of(createPartition(0)));
        assertThat(control.awaitDrained(Duration.ZERO)).isFalse();
        finishTask(revoked, 0);
        storeFinishedTasks(0);

        assertThat(control.awaitDrained(Duration.ZERO)).isTrue();
        assertThat(control.getCommittableOffset(createPartition(0), 13)).isEqualTo(11);
        assertThat(startTask(dispatcher).getPartition()).isOne();
        control.endRevocation();
        assertThat(queue.getBufferedCount()).isEqualTo(2);
    }

    @Test
    void parkedTaskDoesNotCountTowardPartitionQuota() {
        enqueueTasks(queue, 0, 0, 1);
        assertThat(isFetchable(0, 24)).isFalse();

        queue.parkTask(startTask(dispatcher), createDeferral(1_000));

        assertThat(isFetchable(0, 24)).isTrue();
    }

    @Test
    void parkedTaskWakesOnlyForItsOwnReason() {
        enqueueTasks(queue, 0, 0, 1);
        queue.parkTask(startTask(dispatcher), createDeferral(1_000));

        dispatcher.wakeParkedTasks(new DeferralReason.DatabaseOutage());
        assertThat(canStartTask()).isFalse();
        dispatcher.wakeParkedTasks(new DeferralReason.RateLimit("host", "job"));
        assertThat(canStartTask()).isTrue();
    }

    @Test
    void resumeDoesNotRestartStoppingQueue() {
        enqueueTasks(queue, 0, 0, 1);
        queue.stop();

        queue.applyJobStatus(createStatus(false, Map.of(1L, 1L)), 0);

        assertThat(canStartTask()).isFalse();
    }

    @Test
    void statusDiscardsOnlyTasksLoadedBeforeItWasRequested() {
        enqueueTasks(queue, 0, 0, 2);
        clock.advanceTime(Duration.ofMillis(2));
        enqueueTasks(queue, 0, 2, 1);

        queue.applyJobStatus(createStatus(false, Map.of()), Duration.ofMillis(1).toNanos());

        assertThat(control.getCommittableOffset(createPartition(0), 3)).isEqualTo(2);
    }

    @Test
    void taskCannotFinishTwice() {
        enqueueTasks(queue, 0, 0, 1);
        InFlightTask task = startTask(dispatcher);
        finishTask(task, 0);

        assertThatThrownBy(() -> finishTask(task, 0)).hasMessage("task 0 cannot go from FINISHED to FINISHED");
    }

    private List<Duration> parkBufferAndListEvictions(Duration delay, Duration returnInterval) {
        enqueueTasks(queue, 0, 0, LIMITS.getBufferCapacity());
        while (canStartTask()) {
            queue.parkTask(
                    startTask(dispatcher),
                    new Deferral(new DeferralReason.HostBlocked("host"), delay, null, returnInterval));
        }
        return queue.takeFinishedTasks(Duration.ZERO).stream()
                .map(task -> task.getOutcome().dueIn())
                .toList();
    }

    @Test
    void tasksBeyondHalfOfBufferReturnToStoreAtHostsRate() {
        List<Duration> delays = parkBufferAndListEvictions(Duration.ofMinutes(10), Duration.ofMinutes(1));

        assertThat(delays)
                .hasSize(LIMITS.getBufferCapacity() / 2)
                .isSorted()
                .allMatch(delay -> delay.toMinutes() >= 10);
        assertThat(delays.get(delays.size() - 1).minus(delays.get(0)).toMinutes())
                .isBetween(20L, 26L);
    }

    @Test
    void tasksWithShortWaitStayBuffered() {
        assertThat(parkBufferAndListEvictions(Duration.ofSeconds(1), Duration.ZERO))
                .isEmpty();
    }

    @Test
    void tasksOfJobWithSingleHostStayBuffered() {
        assertThat(parkBufferAndListEvictions(Duration.ofHours(1), null)).isEmpty();
    }
}
