package dev.fanout.worker.internal.consumer;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.kafka.Installation;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.replay.OffsetRange;
import dev.fanout.worker.internal.dispatch.ConsumerControl;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits one job's offsets up to the first unstored task. Only the consumer thread calls it. */
public final class OffsetCommitter {
    private static final Logger log = LoggerFactory.getLogger(OffsetCommitter.class);
    private static final Duration COMMIT_INTERVAL = Duration.ofMillis(500);
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(5);

    private final String job;
    private final String commitMetadata;
    private final Consumer<byte[], byte[]> consumer;
    private final ConsumerControl control;
    private final BiConsumer<String, OffsetRange> resetRecorder;
    private final NanoClock clock;
    private final Map<TopicPartition, Long> committedOffsets = new HashMap<>();

    /** Partitions not yet checked for an operator's offset reset. They are neither fetched nor committed. */
    private final Set<TopicPartition> uncheckedPartitions = new HashSet<>();

    private long lastCommitNanos;

    /** {@code resetRecorder} durably stores an offset reset of a job. */
    public OffsetCommitter(
            String job,
            String commitMetadata,
            Consumer<byte[], byte[]> consumer,
            ConsumerControl control,
            BiConsumer<String, OffsetRange> resetRecorder,
            NanoClock clock) {
        this.job = job;
        this.commitMetadata = commitMetadata;
        this.consumer = consumer;
        this.control = control;
        this.resetRecorder = resetRecorder;
        this.clock = clock;
        this.lastCommitNanos = clock.getNanos();
    }

    void addPartitions(Collection<TopicPartition> partitions) {
        uncheckedPartitions.addAll(partitions);
    }

    void removePartitions(Collection<TopicPartition> partitions) {
        uncheckedPartitions.removeAll(partitions);
        committedOffsets.keySet().removeAll(partitions);
    }

    Collection<TopicPartition> filterCheckedPartitions(Collection<TopicPartition> partitions) {
        return uncheckedPartitions.isEmpty()
                ? partitions
                : partitions.stream()
                        .filter(partition -> !uncheckedPartitions.contains(partition))
                        .toList();
    }

    /** A commit without Fanout's metadata is an operator's offset reset, which requests a replay from that offset. */
    void recordAndCommitOffsetResets() {
        if (uncheckedPartitions.isEmpty()) {
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> externalCommits =
                new HashMap<>(consumer.committed(uncheckedPartitions, CALL_TIMEOUT));
        externalCommits.values().removeIf(commit -> commit == null || Installation.isWorkerCommit(commit.metadata()));
        if (!externalCommits.isEmpty()) {
            Map<TopicPartition, OffsetAndMetadata> workerCommits = new HashMap<>();
            consumer.endOffsets(externalCommits.keySet(), CALL_TIMEOUT).forEach((partition, endOffset) -> {
                OffsetRange range = new OffsetRange(
                        partition.partition(),
                        requireNonNull(externalCommits.get(partition)).offset(),
                        endOffset);
                if (range.size() > 0) {
                    resetRecorder.accept(job, range);
                }
                workerCommits.put(partition, new OffsetAndMetadata(range.from(), commitMetadata));
            });
            consumer.commitSync(workerCommits, CALL_TIMEOUT);
        }
        uncheckedPartitions.clear();
    }

    void commitIfDue(Collection<TopicPartition> partitions) {
        if (!clock.hasElapsed(lastCommitNanos, COMMIT_INTERVAL)) {
            return;
        }
        lastCommitNanos = clock.getNanos();
        Map<TopicPartition, OffsetAndMetadata> offsets = getCommittableOffsets(partitions);
        if (!control.needsOwnershipConfirmation()) {
            offsets.entrySet()
                    .removeIf(offset -> Objects.equals(
                            committedOffsets.get(offset.getKey()),
                            offset.getValue().offset()));
        }
        if (offsets.isEmpty()) {
            return;
        }
        offsets.forEach((partition, offset) -> committedOffsets.put(partition, offset.offset()));
        OffsetCommitCallback ownershipCallback = control.beginCommit();
        consumer.commitAsync(offsets, (committed, failure) -> {
            if (failure != null) {
                committedOffsets.keySet().removeAll(offsets.keySet());
            }
            ownershipCallback.onComplete(committed, failure);
        });
    }

    /** A failed commit is harmless: the next owner rereads the messages and finds their tasks finished. */
    void commitSync(Collection<TopicPartition> partitions) {
        try {
            consumer.commitSync(getCommittableOffsets(partitions), CALL_TIMEOUT);
        } catch (KafkaException e) {
            log.info("The last offsets of {} were not committed: {}", job, e.getMessage());
        }
    }

    private Map<TopicPartition, OffsetAndMetadata> getCommittableOffsets(Collection<TopicPartition> partitions) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (TopicPartition partition : filterCheckedPartitions(partitions)) {
            getPosition(partition)
                    .ifPresent(position -> offsets.put(
                            partition,
                            new OffsetAndMetadata(control.getCommittableOffset(partition, position), commitMetadata)));
        }
        return offsets;
    }

    /** The position is past transaction markers and deleted records too, which is what lets lag reach zero. */
    private OptionalLong getPosition(TopicPartition partition) {
        try {
            return OptionalLong.of(consumer.position(partition, Duration.ZERO));
        } catch (TimeoutException | IllegalStateException e) {
            return OptionalLong.empty();
        }
    }
}
