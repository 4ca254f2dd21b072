package dev.fanout.producer.internal.outbox;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Backoff;
import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.outbox.OutboxRepository;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes due outbox entries as task messages, one batch per job per iteration. Relays may run concurrently. */
public final class OutboxRelay implements PollingLoop.BackgroundTask, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(OutboxRelay.class);
    private static final long TOPIC_CACHE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long FAILURE_BACKOFF_NANOS = Duration.ofSeconds(1).toNanos();

    /** The relay's state for one job, kept between iterations. */
    private static final class JobState {
        final DeduplicatingErrorLogger errorLogger;
        final PublishBatchSize batchSize = new PublishBatchSize();
        TopicAdmin.@Nullable Topic topic;
        long topicCheckedAtNanos;
        long retryAtNanos = System.nanoTime();

        JobState(String job) {
            errorLogger = new DeduplicatingErrorLogger(log, "the relay of " + job);
        }
    }

    private final Database database;
    private final JobRegistry jobRegistry;
    private final String installationId;
    private final TopicAdmin topicAdmin;
    private final @Nullable String jobFilter;
    private final Map<String, JobState> jobStates = new HashMap<>();
    private final Backoff idleBackoff = new Backoff(Duration.ofMillis(4), Duration.ofMillis(100));
    private volatile @Nullable KafkaProducer<byte[], byte[]> producer;

    public OutboxRelay(
            Database database,
            JobRegistry jobRegistry,
            TopicAdmin topicAdmin,
            String installationId,
            @Nullable String jobFilter) {
        this.database = database;
        this.jobRegistry = jobRegistry;
        this.installationId = installationId;
        this.topicAdmin = topicAdmin;
        this.jobFilter = jobFilter;
    }

    @Override
    public Duration runOnce() {
        boolean sent = false;
        for (String job : database.query(sql -> OutboxRepository.listJobsWithDueEntries(sql, jobFilter))) {
            sent |= relayBatch(job, jobStates.computeIfAbsent(job, JobState::new));
        }
        if (sent) {
            idleBackoff.reset();
            return Duration.ZERO;
        }
        return idleBackoff.getNextDelay();
    }

    private boolean relayBatch(String job, JobState state) {
        if (System.nanoTime() - state.retryAtNanos < 0) {
            return false;
        }
        try {
            if (state.topic == null || System.nanoTime() - state.topicCheckedAtNanos > TOPIC_CACHE_NANOS) {
                state.topic = topicAdmin.ensureTopic(jobRegistry.getCurrentDefinition(job));
                state.topicCheckedAtNanos = System.nanoTime();
            }
            TopicAdmin.Topic topic = state.topic;
            if (!topic.hasAllLeaders()) {
                // Sending would block this thread, and so every other job, until the send timed out.
                throw new UnreachableException("a partition of " + topic.name() + " has no leader", null);
            }
            boolean sent = database.queryInTransaction(
                    transaction -> publishDueEntries(transaction, job, topic, state.batchSize));
            state.errorLogger.logRecovery();
            return sent;
        } catch (RuntimeException e) {
            // A new producer has no stale topic metadata, and no buffered copies of the messages to be resent.
            close();
            state.topic = null;
            state.batchSize.recordFailure();
            state.retryAtNanos = System.nanoTime() + FAILURE_BACKOFF_NANOS;
            state.errorLogger.logFailure(e);
            return false;
        }
    }

    /** Returns false if no entry was due. */
    private boolean publishDueEntries(
            Transaction transaction, String job, TopicAdmin.Topic topic, PublishBatchSize batchSize) {
        int maxSize = batchSize.getSize();
        List<OutboxRepository.Entry> entries =
                OutboxRepository.lockDueEntries(transaction, job, topic.partitionCount(), maxSize).stream()
                        .map(entry -> entry.taskIds().size() > maxSize
                                ? OutboxRepository.splitEntry(transaction, entry, maxSize)
                                : entry)
                        .toList();
        if (entries.isEmpty()) {
            return false;
        }
        long startNanos = System.nanoTime();
        List<long[]> endOffsets = sendEntries(job, topic, entries);
        batchSize.recordSuccess(Duration.ofNanos(System.nanoTime() - startNanos));
        OutboxRepository.markPublished(transaction, job, entries, topic.id(), endOffsets);
        return true;
    }

    private List<long[]> sendEntries(String job, TopicAdmin.Topic topic, List<OutboxRepository.Entry> entries) {
        KafkaProducer<byte[], byte[]> currentProducer = producer;
        if (currentProducer == null) {
            currentProducer = topicAdmin.getClientFactory().createProducer();
            producer = currentProducer;
        }
        CompletableFuture<Boolean> allSent = new CompletableFuture<>();
        List<long[]> endOffsets = new ArrayList<>();
        for (OutboxRepository.Entry entry : entries) {
            endOffsets.add(sendEntry(currentProducer, job, topic, entry, allSent));
        }
        if (!allSent.isDone()) {
            currentProducer.flush();
            allSent.complete(true);
        }
        topicAdmin.getClientFactory().await(allSent);
        return endOffsets;
    }

    /** Returns end offsets by partition. The producer's I/O thread fills them in; they are complete after a flush. */
    private long[] sendEntry(
            KafkaProducer<byte[], byte[]> currentProducer,
            String job,
            TopicAdmin.Topic topic,
            OutboxRepository.Entry entry,
            CompletableFuture<Boolean> allSent) {
        long[] endOffsets = new long[topic.partitionCount()];
        Callback callback = (metadata, failure) -> {
            if (failure != null) {
                allSent.completeExceptionally(failure);
            } else {
                endOffsets[metadata.partition()] = Math.max(endOffsets[metadata.partition()], metadata.offset() + 1);
            }
        };
        for (int i = 0; i < entry.taskIds().size() && !allSent.isDone(); i++) {
            TaskMessage message = new TaskMessage(
                    TaskMessage.VERSION,
                    installationId,
                    job,
                    entry.run(),
                    entry.step(),
                    entry.taskIds().get(i),
                    entry.generation());
            var unused = currentProducer.send(
                    new ProducerRecord<>(topic.name(), entry.partitions().get(i), null, message.toBytes()), callback);
        }
        return endOffsets;
    }

    @Override
    public void close() {
        KafkaProducer<byte[], byte[]> currentProducer = producer;
        producer = null;
        if (currentProducer != null) {
            currentProducer.close(Duration.ZERO);
        }
    }
}
