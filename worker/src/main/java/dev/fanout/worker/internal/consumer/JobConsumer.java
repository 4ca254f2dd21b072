package dev.fanout.worker.internal.consumer;

import dev.fanout.internal.concurrent.Backoff;
import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.concurrent.FailureStreak;
import dev.fanout.internal.kafka.ForeignTopicException;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.outbox.UrgentTaskQueries;
import dev.fanout.worker.internal.dispatch.ConsumerControl;
import dev.fanout.worker.internal.dispatch.JobQueue;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The poll loop of one job. One thread owns it and its Kafka consumer, and runs the rebalance callbacks. */
public final class JobConsumer implements ConsumerRebalanceListener {
    private static final Logger log = LoggerFactory.getLogger(JobConsumer.class);

    /** Maximum wait between polls of an active consumer. Bounds the delay in detecting a rebalance or a stop. */
    private static final Duration MAX_POLL_WAIT = Duration.ofMillis(200);

    private static final Duration IDLE_POLL_INTERVAL = Duration.ofSeconds(2);
    private static final Duration DELAY_AFTER_FAILURE = Duration.ofMillis(500);
    private static final Duration DELAY_AFTER_REJECTION = Duration.ofSeconds(5);
    private static final Duration RECENT_ASSIGNMENT_WINDOW = Duration.ofSeconds(10);

    private final String topic;
    private final Consumer<byte[], byte[]> consumer;
    private final JobQueue jobQueue;
    private final ConsumerControl control;
    private final TaskLoader taskLoader;
    private final UrgentTaskScanner urgentTaskScanner;
    private final OffsetCommitter offsetCommitter;
    private final TaskDrainer drainer;
    private final NanoClock clock;
    private final Set<TopicPartition> assignedPartitions = new HashSet<>();
    private final Set<TopicPartition> pausedPartitions = new HashSet<>();
    private final Backoff pollBackoff = new Backoff(Duration.ofMillis(1), MAX_POLL_WAIT);
    private final FailureStreak failures;
    private volatile boolean hasPartitions;
    private volatile long lastAssignmentNanos;
    private boolean isSubscribed;

    public JobConsumer(
            String topic,
            Consumer<byte[], byte[]> consumer,
            JobQueue jobQueue,
            TaskLoader taskLoader,
            UrgentTaskScanner urgentTaskScanner,
            OffsetCommitter offsetCommitter,
            TaskDrainer drainer,
            NanoClock clock) {
        this.topic = topic;
        this.consumer = consumer;
        this.jobQueue = jobQueue;
        this.control = jobQueue.getConsumerControl();
        this.taskLoader = taskLoader;
        this.urgentTaskScanner = urgentTaskScanner;
        this.offsetCommitter = offsetCommitter;
        this.drainer = drainer;
        this.clock = clock;
        this.failures = new FailureStreak(clock);
    }

    /** Any thread may call this. */
    boolean hasPartitions() {
        return hasPartitions;
    }

    /** Any thread may call this. */
    boolean hasRecentAssignment() {
        return hasPartitions && !clock.hasElapsed(lastAssignmentNanos, RECENT_ASSIGNMENT_WINDOW);
    }

    /**
     * Polls until the job's queue is stopped, then drains, commits, closes the Kafka consumer and waits for leased
     * tasks.
     *
     * @param joinCheck throws while the consumer must not join its group
     * @param afterPoll runs in each iteration
     */
    public void runUntilStopped(Runnable joinCheck, Runnable afterPoll) {
        try {
            pollUntilStopped(joinCheck, afterPoll);
            onPartitionsRevoked(List.copyOf(assignedPartitions));
        } finally {
            KafkaClientFactory.closeConsumer(consumer);
        }
        drainer.drainLeasedTasks();
    }

    private void pollUntilStopped(Runnable joinCheck, Runnable afterPoll) {
        DeduplicatingErrorLogger errorLogger = new DeduplicatingErrorLogger(log, "consuming " + topic);
        while (!jobQueue.isStopping()) {
            try {
                if (!isSubscribed) {
                    joinCheck.run();
                    subscribe();
                }
                runOnce();
                afterPoll.run();
                awaitNextPoll();
                failures.recordSuccess();
                errorLogger.logRecovery();
            } catch (RuntimeException e) {
                failures.recordFailure(e);
                if (!jobQueue.isStopping()) {
                    errorLogger.logFailure(e);
                }
                control.awaitFetchablePartition(
                        List.of(), 0, e instanceof ForeignTopicException ? DELAY_AFTER_REJECTION : DELAY_AFTER_FAILURE);
            }
        }
    }

    /** Any thread may call this. */
    Optional<FailureStreak.Streak> findFailureStreak() {
        return failures.findStreak();
    }

    void subscribe() {
        consumer.subscribe(List.of(topic), this);
        isSubscribed = true;
    }

    /** Polls while the buffer has capacity, loads the new tasks, and commits if that is due. */
    void runOnce() {
        drainer.renewLeasesIfDue();
        List<UrgentTaskQueries.UrgentTask> urgentTasks = urgentTaskScanner.scanIfDue(assignedPartitions);
        if (!urgentTasks.isEmpty()) {
            taskLoader.bufferUrgentTasks(urgentTasks);
            taskLoader.loadTasks();
        }
        updatePausedPartitions();
        // A blocking poll busy-waits while a paused partition has fetched records (KAFKA-21084). With paused
        // partitions, the poll timeout is therefore zero, and awaitNextPoll waits instead.
        boolean hasMessages =
                pollAndBuffer(pausedPartitions.isEmpty() && !control.isIdle() ? MAX_POLL_WAIT : Duration.ZERO);
        if (hasMessages) {
            pollBackoff.reset();
            control.wakeUp();
        }
        while (hasMessages && control.hasCapacity()) {
            updatePausedPartitions();
            hasMessages = pollAndBuffer(Duration.ZERO);
        }
        taskLoader.loadTasks();
        offsetCommitter.recordAndCommitOffsetResets();
        offsetCommitter.commitIfDue(assignedPartitions);
    }

    private void awaitNextPoll() {
        if (control.isIdle()) {
            control.awaitActivity(IDLE_POLL_INTERVAL);
        } else if (!control.hasCapacity()) {
            control.awaitFetchablePartition(assignedPartitions, assignedPartitions.size(), MAX_POLL_WAIT);
        } else if (!pausedPartitions.isEmpty()) {
            // Nothing signals new records on unpaused partitions, so poll again with exponential backoff.
            control.awaitFetchablePartition(
                    offsetCommitter.filterCheckedPartitions(pausedPartitions),
                    assignedPartitions.size(),
                    pausedPartitions.size() == assignedPartitions.size() ? MAX_POLL_WAIT : pollBackoff.getNextDelay());
        }
    }

    private boolean pollAndBuffer(Duration timeout) {
        ConsumerRecords<byte[], byte[]> messages = consumer.poll(timeout);
        if (!messages.isEmpty()) {
            taskLoader.bufferMessages(messages);
        }
        return !messages.isEmpty();
    }

    /** Pauses each partition that has reached its quota, and resumes the others. */
    private void updatePausedPartitions() {
        Set<TopicPartition> fetchable = control.selectFetchablePartitions(
                offsetCommitter.filterCheckedPartitions(assignedPartitions), assignedPartitions.size());
        List<TopicPartition> toPause = assignedPartitions.stream()
                .filter(partition -> !fetchable.contains(partition) && !pausedPartitions.contains(partition))
                .toList();
        List<TopicPartition> toResume =
                fetchable.stream().filter(pausedPartitions::contains).toList();
        if (!toPause.isEmpty()) {
            consumer.pause(toPause);
            pausedPartitions.addAll(toPause);
        }
        if (!toResume.isEmpty()) {
            consumer.resume(toResume);
            toResume.forEach(pausedPartitions::remove);
            pollBackoff.reset();
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        control.wakeUp();
        consumer.pause(partitions);
        pausedPartitions.addAll(partitions);
        assignedPartitions.addAll(partitions);
        offsetCommitter.addPartitions(partitions);
        control.addPartitions(partitions);
        urgentTaskScanner.resetCursor();
        lastAssignmentNanos = clock.getNanos();
        hasPartitions = !assignedPartitions.isEmpty();
    }

    /**
     * Discards unstarted tasks, waits until started tasks are stored or leased, and commits, so the next owner repeats
     * no task.
     */
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        control.wakeUp();
        List<TopicPartition> ownedPartitions =
                partitions.stream().filter(assignedPartitions::contains).toList();
        control.beginRevocation(ownedPartitions);
        drainer.drainRevokedPartitions();
        if (!ownedPartitions.isEmpty()) {
            offsetCommitter.commitSync(ownedPartitions);
        }
        releasePartitions(ownedPartitions);
    }

    /** The partitions are already reassigned. Running tasks continue, and the database accepts the first outcome of each. */
    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        control.beginRevocation(partitions);
        releasePartitions(partitions);
    }

    private void releasePartitions(Collection<TopicPartition> partitions) {
        control.endRevocation();
        taskLoader.releasePartitions(partitions);
        offsetCommitter.removePartitions(partitions);
        assignedPartitions.removeAll(partitions);
        pausedPartitions.removeAll(partitions);
        hasPartitions = !assignedPartitions.isEmpty();
    }
}
