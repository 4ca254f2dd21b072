package dev.fanout.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Job;
import dev.fanout.api.JobBuilder;
import dev.fanout.api.Priority;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.Client;
import dev.fanout.producer.internal.lag.JobLag;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class StepLimitsIT {
    record Event(String account, int number) {}

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final String job = fixture.jobName;
    private final AtomicInteger runningCount = new AtomicInteger();
    private final AtomicInteger maxRunningCount = new AtomicInteger();
    private final List<Integer> starts = new CopyOnWriteArrayList<>();
    private final Semaphore permits = new Semaphore(0);

    private void runTask(int number) throws InterruptedException {
        starts.add(number);
        maxRunningCount.accumulateAndGet(runningCount.incrementAndGet(), Math::max);
        Thread.sleep(30);
        runningCount.decrementAndGet();
    }

    private static List<Integer> listNumbers(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    @Test
    void concurrencyAppliesAcrossWorkers() {
        JobBuilder<Integer, Integer> queue = Job.queue(job, Integer.class)
                .handler((number, task) -> runTask(number))
                .concurrency(3);
        fixture.startJob(queue);
        fixture.startJob(queue).enqueueAll(job, listNumbers(100));

        fixture.testKit.awaitIdle();

        assertThat(maxRunningCount).hasValueBetween(2, 3);
        assertThat(starts).hasSize(100);
    }

    @Test
    void rateSpacesStarts() {
        List<Long> startNanos = new CopyOnWriteArrayList<>();
        fixture.startJob(Job.queue(job, Integer.class)
                        .handler((number, task) -> startNanos.add(System.nanoTime()))
                        .rate("5/s"))
                .enqueueAll(job, listNumbers(16));

        fixture.testKit.awaitIdle();

        assertThat(Duration.ofNanos(Collections.max(startNanos) - Collections.min(startNanos)))
                .isGreaterThan(Duration.ofSeconds(2));
    }

    @Test
    void maxThreadsCapsShareOfPool() {
        fixture.startJob(Job.queue(job, Integer.class)
                        .handler((number, task) -> runTask(number))
                        .maxThreads(2))
                .enqueueAll(job, listNumbers(40));

        fixture.testKit.awaitIdle();

        assertThat(maxRunningCount).hasValue(2);
    }

    @Test
    void orderOfKeyHoldsThroughRetriesAndDeadTasks() {
        Map<String, List<Integer>> startsByAccount = new ConcurrentHashMap<>();
        Client client = fixture.startJob(Job.queue(job, Event.class)
                .handler((event, task) -> {
                    startsByAccount
                            .computeIfAbsent(event.account(), unused -> new CopyOnWriteArrayList<>())
                            .add(event.number());
                    if (event.number() == 3 || (event.number() == 1 && task.attempt() == 1)) {
                        throw new IOException("failed");
                    }
                })
                .attempts(2)
                .backoff(Duration.ofMillis(100))
                .concurrencyPerKey(1, Event::account));

        for (int number = 0; number < 5; number++) {
            for (String account : List.of("a", "b", "c")) {
                client.enqueue(
                        job,
                        new Event(account, number),
                        EnqueueOptions.create().withPriority(number == 2 ? Priority.HIGH : Priority.NORMAL));
            }
        }
        fixture.testKit.awaitIdle();

        assertThat(startsByAccount.values()).hasSize(3).containsOnly(List.of(0, 1, 1, 2, 3, 3, 4));
        assertThat(fixture.countRows("fanout.keyed_task")).isZero();
    }

    @Test
    void busyKeyDelaysNoOtherKeyAndCancelledRunFreesItsSlots() {
        Client client = fixture.startJob(Job.queue(job, Event.class)
                .handler((event, task) -> permits.acquire(event.number()))
                .concurrencyPerKey(5, Event::account));
        long firstId = client.enqueueAll(job, Collections.nCopies(3_000, new Event("large", 1)))
                .get(0);

        fixture.awaitTaskState(client.enqueue(job, new Event("small", 0)), "succeeded");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(permits.getQueueLength()).isEqualTo(5));
        assertThat(fixture.measureLag())
                .extracting(JobLag::waitingForKey, lag -> lag.total().pending())
                .containsExactly(2_995L, 3_000L);

        client.cancel(client.getTask(firstId).runId());
        fixture.awaitTaskState(client.enqueue(job, new Event("large", 0)), "succeeded");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(permits.getQueueLength()).isZero());
    }

    @Test
    void plannedTasksKeepOrderAndTaskWithoutKeyIsDead() {
        fixture.startWorker(FanoutTestExtension.createHandler("record", task -> {
            runTask(task.row("n").asInt());
            return List.of();
        }));

        RunSummary run = fixture.runJob("""
                steps:
                  - {each: n, range: {from: 0, to: 9}}
                  - {each: call, java: record, concurrency: {max: 1, per: 'if $n == 9 then null else "all" end'}}
                """);

        assertThat(starts).isEqualTo(listNumbers(9));
        assertThat(fixture.listDeadTaskErrors(run)).singleElement().asString().contains("is null");
    }

    /** The backlog is larger than the worker's buffer, so the urgent messages are not fetched. */
    @Test
    void highPriorityOvertakesBacklogAndLeavesTenthOfStarts() {
        Client client = fixture.startJob(Job.queue(job, Integer.class)
                .handler((number, task) -> {
                    starts.add(number);
                    permits.acquire();
                    Thread.sleep(2);
                })
                .maxThreads(1));
        client.enqueueAll(job, Collections.nCopies(6_000, 0));
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(starts).hasSize(1));

        client.enqueueAll(
                job,
                Collections.nCopies(90, 1),
                number -> EnqueueOptions.create().withPriority(Priority.HIGH));
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.outbox where urgent_position is not null"))
                        .isPositive());
        FanoutTestExtension.waitUntilAsserted(() -> {
            permits.release(5);
            assertThat(starts).contains(1);
        });
        permits.release(10_000);
        fixture.testKit.awaitIdle(FanoutTestExtension.TIMEOUT);

        assertThat(starts.lastIndexOf(1)).isLessThan(1_000);
        assertThat(starts.subList(starts.indexOf(1), starts.lastIndexOf(1)))
                .filteredOn(number -> number == 0)
                .hasSizeGreaterThanOrEqualTo(9);
        assertThat(starts).hasSize(6_090);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().total().lag()).isZero());
    }

    @Test
    void retryStartsWhenDueAheadOfBacklog() {
        Client client = fixture.startJob(Job.queue(job, Integer.class)
                .handler((number, task) -> {
                    starts.add(number);
                    if (number == 0 && task.attempt() == 1) {
                        throw new IOException("failed");
                    }
                    Thread.sleep(50);
                })
                .backoff(Duration.ofMillis(200))
                .maxThreads(1));

        fixture.awaitTaskState(client.enqueueAll(job, listNumbers(6_000)).get(0), "succeeded");

        assertThat(starts.lastIndexOf(0)).isLessThan(1_000);
    }
}
