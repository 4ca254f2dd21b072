package dev.fanout.worker.internal.consumer;

import static dev.fanout.worker.internal.TestTasks.LIMITS;
import static dev.fanout.worker.internal.TestTasks.createPartition;
import static dev.fanout.worker.internal.TestTasks.startTask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.UnreachableException;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.outbox.UrgentTaskQueries;
import dev.fanout.store.replay.OffsetRange;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.FatalErrorHandler;
import dev.fanout.worker.internal.SettableClock;
import dev.fanout.worker.internal.TestTasks;
import dev.fanout.worker.internal.WorkerCounters;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import dev.fanout.worker.internal.dispatch.JobQueue;
import dev.fanout.worker.internal.outcome.OutcomeWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Steps the poll loop against Kafka's mock consumer, with a clock that the test advances. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class JobConsumerTest {
    private static final TopicPartition PARTITION = createPartition(0);
    private static final TopicPartition OTHER_PARTITION = createPartition(1);

    /** Keeps the last commit of each partition, also after its revocation, and can withhold commit responses. */
    private static final class RecordingConsumer extends MockConsumer<byte[], byte[]> {
        final Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
        boolean respondsToCommits = true;

        RecordingConsumer() {
            super("earliest");
        }

        @Override
        public synchronized void commitAsync(
                Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback callback) {
            if (respondsToCommits) {
                commits.putAll(offsets);
                super.commitAsync(offsets, callback);
            }
        }
    }

    private final SettableClock clock = new SettableClock();
    private final RecordingConsumer kafka = new RecordingConsumer();
    private final Dispatcher dispatcher = new Dispatcher(LIMITS, clock);
    private final JobQueue queue = dispatcher.createJobQueue();
    private final WorkerCounters counters = new WorkerCounters();
    private final FatalErrorHandler fatalErrorHandler = new FatalErrorHandler();
    private final List<OffsetRange> recordedResets = new ArrayList<>();
    private final List<Long> leasedTaskIds = new ArrayList<>();
    private final OutcomeWriter writer = new OutcomeWriter("job", queue, outcomes -> {}, counters, clock);
    private final JobConsumer consumer = new JobConsumer(
            "fanout.job",
            kafka,
            queue,
            new TaskLoader("job", "installation", queue, this::loadPendingTasks, counters),
            new UrgentTaskScanner(
                    queue, (partitions, after, limit) -> new UrgentTaskQueries.Page(List.of(), after), clock),
            new OffsetCommitter("job", "fanout", kafka, queue.getConsumerControl(), this::recordReset, clock),
            new TaskDrainer(
                    "job",
                    queue.getConsumerControl(),
                    new DrainPolicy(queue, writer, fatalErrorHandler, LIMITS.maxOutage()),
                    this::writeLeases,
                    clock),
            clock);
    private volatile boolean isDatabaseDown;

    private void requireDatabase() {
        if (isDatabaseDown) {
            throw new UnreachableException("down", null);
        }
    }

    private List<PendingTask> loadPendingTasks(String job, long runId, List<Long> ids) {
        requireDatabase();
        return ids.stream()
                .distinct()
                .map(id -> TestTasks.createPendingTask(id, 0))
                .toList();
    }

    private void recordReset(String job, OffsetRange range) {
        requireDatabase();
        recordedResets.add(range);
    }

    private void writeLeases(List<PendingTask> tasks) {
        requireDatabase();
        tasks.forEach(task -> leasedTaskIds.add(task.id()));
    }

    private void revokePartitionWhileTimePasses() {
        CompletableFuture<Void> revocation =
                CompletableFuture.runAsync(() -> consumer.onPartitionsRevoked(List.of(PARTITION)));
        while (!revocation.isDone()) {
            clock.advanceTime(Duration.ofMillis(1));
        }
    }

    @BeforeEach
    void assignPartitions() {
        consumer.subscribe();
        kafka.setMaxPollRecords(LIMITS.maxPollRecords());
        kafka.updateBeginningOffsets(Map.of(PARTITION, 0L, OTHER_PARTITION, 0L));
        kafka.rebalance(List.of(PARTITION, OTHER_PARTITION));
    }

    /** The first iteration checks the new partitions for an offset reset, and the second fetches them. */
    private void pollMessages(int count) {
        consumer.runOnce();
        LongStream.range(0, count)
                .forEach(offset ->
                        addRecord(offset, TestTasks.createMessage(offset, 1).toBytes()));
        consumer.runOnce();
    }

    private void addRecord(long offset, byte[] value) {
        kafka.addRecord(new ConsumerRecord<>(PARTITION.topic(), PARTITION.partition(), offset, null, value));
    }

    private void storeTask(InFlightTask task) {
        queue.finishTask(task, Outcome.skipped(task.getTask(), 100));
        writer.runOnce(Duration.ZERO);
    }

    private OffsetAndMetadata commitOffsets() {
        clock.advanceTime(Duration.ofMillis(500));
        consumer.runOnce();
        return kafka.commits.get(PARTITION);
    }

    @Test
    void commitStopsAtFirstUnstoredTask() {
        pollMessages(3);
        List<InFlightTask> tasks =
                Stream.generate(() -> startTask(dispatcher)).limit(3).toList();

        storeTask(tasks.get(0));
        storeTask(tasks.get(2));
        assertThat(commitOffsets()).isEqualTo(new OffsetAndMetadata(1, "fanout"));
        storeTask(tasks.get(1));
        assertThat(commitOffsets().offset()).isEqualTo(3);
    }

    @Test
    void commitPassesInvalidAndStaleMessages() {
        pollMessages(0);
        addRecord(0, "not a task".getBytes(UTF_8));
        addRecord(1, TestTasks.createMessage(1, 2).toBytes());

        assertThat(commitOffsets().offset()).isEqualTo(2);
        assertThat(counters.getInvalidMessageCount()).isOne();
    }

    @Test
    void partitionIsPausedAtItsQuotaAndResumedBelowIt() {
        pollMessages(200);
        assertThat(dispatcher.getBufferedCount()).isEqualTo(20);
        assertThat(kafka.paused()).containsExactly(PARTITION);

        storeTask(startTask(dispatcher));
        consumer.runOnce();

        assertThat(dispatcher.getBufferedCount()).isEqualTo(24);
    }

    @Test
    void pausedJobFetchesNothing() {
        queue.applyJobStatus(
                new JobRepository.JobStatus("job", true, List.of(), List.of(List.of()), Map.of(1L, 1L)), 0);

        pollMessages(3);

        assertThat(dispatcher.getBufferedCount()).isZero();
    }

    @Test
    void messagesPolledDuringOutageAreLoadedAfterIt() {
        isDatabaseDown = true;
        assertThatThrownBy(() -> pollMessages(3)).isInstanceOf(UnreachableException.class);
        isDatabaseDown = false;

        assertThat(commitOffsets().offset()).isZero();
        assertThat(queue.measureLoad().unfinishedCount()).isEqualTo(3);
    }

    @Test
    void revocationWaitsForStartedTaskAndCommitsIt() {
        pollMessages(3);
        InFlightTask task = startTask(dispatcher);
        queue.finishTask(task, Outcome.skipped(task.getTask(), 100));
        CompletableFuture<Void> revocation =
                CompletableFuture.runAsync(() -> consumer.onPartitionsRevoked(List.of(PARTITION)));
        while (queue.measureLoad().unfinishedCount() > 0) {
            Thread.onSpinWait();
        }
        assertThat(kafka.commits).isEmpty();

        writer.runOnce(Duration.ZERO);
        revocation.join();

        assertThat(kafka.commits.get(PARTITION).offset()).isOne();
        assertThat(dispatcher.getBufferedCount()).isZero();
    }

    @Test
    void revocationAfterFatalErrorGivesUpWithoutCommittingRunningTask() {
        pollMessages(1);
        startTask(dispatcher);
        fatalErrorHandler.failWorker("a thread terminated");
        isDatabaseDown = true;

        revokePartitionWhileTimePasses();

        assertThat(kafka.commits.get(PARTITION).offset()).isZero();
    }

    @Test
    void lostPartitionIsReleasedWithoutCommit() {
        pollMessages(3);

        consumer.onPartitionsLost(List.of(PARTITION));

        assertThat(kafka.commits).isEmpty();
        assertThat(dispatcher.getBufferedCount()).isZero();
    }

    @Test
    void unansweredCommitSuspendsJobUntilCommitSucceeds() {
        pollMessages(2);
        startTask(dispatcher);
        kafka.respondsToCommits = false;

        IntStream.range(0, 12).forEach(iteration -> commitOffsets());
        assertThat(queue.measureLoad().isActive()).isFalse();
        kafka.respondsToCommits = true;
        commitOffsets();
        assertThat(queue.measureLoad().isActive()).isTrue();
    }

    @Test
    void processPauseSuspendsJobUntilCommitSucceeds() {
        pollMessages(1);
        dispatcher.recordHeartbeat();

        clock.advanceTime(Duration.ofSeconds(3));
        dispatcher.recordHeartbeat();
        assertThat(queue.measureLoad().isActive()).isFalse();
        commitOffsets();
        assertThat(queue.measureLoad().isActive()).isTrue();
    }

    @Test
    void operatorCommitIsRecordedAsResetBeforeItIsOverwritten() {
        kafka.updateEndOffsets(Map.of(PARTITION, 9L));
        kafka.commitSync(Map.of(PARTITION, new OffsetAndMetadata(4)));
        isDatabaseDown = true;
        assertThatThrownBy(this::commitOffsets).isInstanceOf(UnreachableException.class);
        assertThat(kafka.commits.get(PARTITION).metadata()).isEmpty();

        isDatabaseDown = false;

        assertThat(commitOffsets()).isEqualTo(new OffsetAndMetadata(4, "fanout"));
        assertThat(recordedResets).containsExactly(new OffsetRange(0, 4, 9));
    }

    @Test
    void revocationLeasesLongTaskAndCommitsPastIt() {
        pollMessages(3);
        startTask(dispatcher);

        revokePartitionWhileTimePasses();

        assertThat(leasedTaskIds).containsExactly(0L);
        assertThat(kafka.commits.get(PARTITION).offset()).isOne();
    }

    @Test
    void leaseIsRenewedUntilOutcomeIsStored() {
        pollMessages(1);
        InFlightTask task = startTask(dispatcher);
        revokePartitionWhileTimePasses();
        clock.advanceTime(Duration.ofSeconds(1));
        consumer.runOnce();
        assertThat(leasedTaskIds).hasSize(2);

        storeTask(task);
        clock.advanceTime(Duration.ofSeconds(1));
        consumer.runOnce();

        assertThat(leasedTaskIds).hasSize(2);
    }
}
