package dev.fanout.worker.internal.dispatch;

import dev.fanout.internal.time.NanoClock;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;

/**
 * The side of a {@link JobQueue} that concerns partitions: which to fetch, their revocation, their committable offsets, and
 * whether this worker still owns them. Thread-safe.
 */
public final class ConsumerControl {
    /** Polling dominates the cost of an idle job, so its consumer polls less often after this time. */
    private static final Duration IDLE_THRESHOLD = Duration.ofSeconds(10);

    private final JobQueue queue;
    private final TaskBuffer buffer;
    private final PartitionOwnershipGuard ownershipGuard;
    private final DispatchLock lock;
    private final Condition stateChanged;
    private final NanoClock clock;
    private long lastActiveNanos;

    ConsumerControl(
            JobQueue queue,
            TaskBuffer buffer,
            PartitionOwnershipGuard ownershipGuard,
            DispatchLock lock,
            Condition stateChanged,
            NanoClock clock) {
        this.queue = queue;
        this.buffer = buffer;
        this.ownershipGuard = ownershipGuard;
        this.lock = lock;
        this.stateChanged = stateChanged;
        this.clock = clock;
        this.lastActiveNanos = clock.getNanos();
    }

    /** Returns true if the job may fetch, and one more poll would fit in its buffer. */
    public boolean hasCapacity() {
        return lock.callLocked(() -> !queue.isSuspended() && buffer.hasCapacity());
    }

    /** Returns those of {@code candidates} that are below their quota, or none if the job has no capacity. */
    public Set<TopicPartition> selectFetchablePartitions(Collection<TopicPartition> candidates, int assignedCount) {
        return lock.callLocked(() -> !hasCapacity()
                ? Set.of()
                : candidates.stream()
                        .filter(partition -> buffer.isBelowQuota(partition.partition(), assignedCount))
                        .collect(Collectors.toSet()));
    }

    /** Waits until one of {@code candidates} is fetchable, the queue is stopping, or {@code timeout} has elapsed. */
    public void awaitFetchablePartition(Collection<TopicPartition> candidates, int assignedCount, Duration timeout) {
        lock.awaitCondition(
                stateChanged,
                () -> queue.isStopping()
                        || !selectFetchablePartitions(candidates, assignedCount).isEmpty(),
                timeout);
    }

    /** Returns true if the job has had no work and no wake-up recently. */
    public boolean isIdle() {
        return lock.callLocked(() -> {
            if (queue.isActive() || queue.isStopping()) {
                lastActiveNanos = clock.getNanos();
            }
            return clock.hasElapsed(lastActiveNanos, IDLE_THRESHOLD);
        });
    }

    public void awaitActivity(Duration timeout) {
        lock.awaitCondition(stateChanged, () -> !isIdle(), timeout);
    }

    /** Ends the idle state, because messages have arrived or are about to. */
    public void wakeUp() {
        lock.runLocked(() -> {
            lastActiveNanos = clock.getNanos();
            stateChanged.signalAll();
        });
    }

    public void addPartitions(Collection<TopicPartition> partitions) {
        queue.updateAndSignal(() -> buffer.addPartitions(toPartitionIds(partitions)));
    }

    /** Stops starting tasks from {@code partitions}. Their unstarted tasks still block offset commits. */
    public void beginRevocation(Collection<TopicPartition> partitions) {
        queue.updateAndSignal(() -> buffer.beginRevocation(toPartitionIds(partitions)));
    }

    /** Returns true if every started task of the revoked partitions was stored within {@code timeout}. */
    public boolean awaitDrained(Duration timeout) {
        return lock.awaitCondition(stateChanged, buffer::isDrained, timeout);
    }

    /** Returns the started tasks of the revoked partitions. */
    public List<InFlightTask> listDrainingTasks() {
        return lock.callLocked(buffer::listDrainingTasks);
    }

    /** Records that {@code tasks} are leased in the store, so their partitions can move. */
    public void markLeased(List<InFlightTask> tasks) {
        queue.updateAndSignal(() -> buffer.markLeased(tasks));
    }

    public List<InFlightTask> listLeasedTasks() {
        return lock.callLocked(buffer::listLeasedTasks);
    }

    /** Returns true if every leased task was stored within {@code timeout}. */
    public boolean awaitLeasedTasks(Duration timeout) {
        return lock.awaitCondition(stateChanged, () -> buffer.listLeasedTasks().isEmpty(), timeout);
    }

    /** Releases the revoked tasks. Kafka has just reported the assignment, which confirms the remaining partitions. */
    public void endRevocation() {
        queue.updateAndSignal(() -> {
            buffer.endRevocation();
            ownershipGuard.confirmOwnership(clock.getNanos());
        });
    }

    /** Returns the offset of the first unstored task of {@code partition}, or {@code position} if there is none. */
    public long getCommittableOffset(TopicPartition partition, long position) {
        return lock.callLocked(() -> buffer.getCommittableOffset(partition.partition(), position));
    }

    /**
     * Returns true if even unchanged offsets must be committed, to confirm ownership. It first checks for a commit
     * timeout.
     */
    public boolean needsOwnershipConfirmation() {
        return lock.callLocked(() -> {
            ownershipGuard.checkCommitTimeout(clock.getNanos());
            return queue.getRunningCount() > 0 || ownershipGuard.isMarkedUnconfirmed();
        });
    }

    /** Records that a commit is being sent, and returns the callback for its result. */
    public OffsetCommitCallback beginCommit() {
        long requestNanos = clock.getNanos();
        lock.runLocked(() -> ownershipGuard.recordCommitRequest(requestNanos));
        return (offsets, failure) -> queue.updateAndSignal(() -> {
            if (failure == null) {
                ownershipGuard.confirmOwnership(requestNanos);
            } else if (!(failure instanceof RetriableException)) {
                ownershipGuard.recordCommitResponse();
            }
        });
    }

    private static Set<Integer> toPartitionIds(Collection<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::partition).collect(Collectors.toSet());
    }
}
