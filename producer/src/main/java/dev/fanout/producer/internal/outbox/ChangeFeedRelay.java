package dev.fanout.producer.internal.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Backoff;
import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.outbox.ChangeFeedRepository;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes the changes to users' tables. Each topic has a transactional producer, so Kafka fences a relay that has lost
 * its lease, and that relay cannot send an old change after a newer one. Relays may run concurrently.
 */
public final class ChangeFeedRelay implements PollingLoop.BackgroundTask, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ChangeFeedRelay.class);
    private static final int MAX_TRANSACTION_BYTES = 4 << 20;
    private static final Duration FAILURE_BACKOFF = Duration.ofSeconds(3);

    /** More than a batch has, so that the ids of events are unique. */
    private static final long EVENT_IDS_PER_BATCH = 100_000;

    private record Publisher(ChangeFeedRepository.Lease lease, KafkaProducer<byte[], byte[]> producer) {}

    private record FailedTopic(DeduplicatingErrorLogger errorLogger, long failedAtNanos) {}

    private final UUID relayId = UUID.randomUUID();
    private final Database database;
    private final TopicAdmin topicAdmin;
    private final @Nullable String jobFilter;
    private final Map<String, Publisher> publishersByTopic = new ConcurrentHashMap<>();
    private final Map<String, FailedTopic> failuresByTopic = new HashMap<>();
    private final Backoff idleBackoff = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(1));
    private volatile boolean hasAcquiredLease;

    public ChangeFeedRelay(Database database, TopicAdmin topicAdmin, @Nullable String jobFilter) {
        this.database = database;
        this.topicAdmin = topicAdmin;
        this.jobFilter = jobFilter;
    }

    @Override
    public Duration runOnce() {
        boolean mayHaveMore = false;
        for (String topic : database.query(sql -> ChangeFeedRepository.listTopics(sql, jobFilter))) {
            FailedTopic failure = failuresByTopic.get(topic);
            if (failure == null || NanoClock.SYSTEM.hasElapsed(failure.failedAtNanos(), FAILURE_BACKOFF)) {
                mayHaveMore |= database.query(sql -> ChangeFeedRepository.acquireLease(sql, topic, relayId))
                        .filter(this::relayBatches)
                        .isPresent();
            }
        }
        return mayHaveMore ? Duration.ZERO : idleBackoff.getNextDelay();
    }

    /** Returns true if the transaction was large, so that more changes probably wait. */
    private boolean relayBatches(ChangeFeedRepository.Lease lease) {
        hasAcquiredLease = true;
        String topic = lease.topic();
        try {
            // The producer fences earlier ones before the batches are read, so that they cannot be stale.
            KafkaProducer<byte[], byte[]> producer = getProducer(lease);
            List<ChangeFeedRepository.ChangeBatch> batches =
                    database.query(sql -> ChangeFeedRepository.listBatches(sql, lease, MAX_TRANSACTION_BYTES));
            producer.beginTransaction();
            long byteCount = batches.stream()
                    .mapToLong(batch -> sendBatch(producer, topic, batch))
                    .sum();
            producer.commitTransaction();
            database.execute(sql -> ChangeFeedRepository.deleteBatches(sql, lease, batches));
            Optional.ofNullable(failuresByTopic.remove(topic))
                    .ifPresent(failure -> failure.errorLogger().logRecovery());
            idleBackoff.reset();
            return byteCount > MAX_TRANSACTION_BYTES / 4;
        } catch (RuntimeException e) {
            recordFailure(lease, e);
            return false;
        }
    }

    private KafkaProducer<byte[], byte[]> getProducer(ChangeFeedRepository.Lease lease) {
        Publisher publisher = publishersByTopic.get(lease.topic());
        if (publisher == null || !publisher.lease().equals(lease)) {
            closePublisher(lease.topic());
            topicAdmin.ensureFeedTopic(lease.topic());
            publisher = new Publisher(
                    lease,
                    topicAdmin
                            .getClientFactory()
                            .createTransactionalProducer(topicAdmin.getTransactionalId(lease.topic())));
            publishersByTopic.put(lease.topic(), publisher);
            publisher.producer().initTransactions();
        }
        return publisher.producer();
    }

    /** Returns the number of bytes sent. A message that fails makes the commit fail. */
    private static long sendBatch(
            KafkaProducer<byte[], byte[]> producer, String topic, ChangeFeedRepository.ChangeBatch batch) {
        String source = ",\"table\":" + Json.write(TextNode.valueOf(batch.tableName())) + ",\"run\":" + batch.runId();
        long byteCount = 0;
        for (int i = 0; i < batch.keys().size(); i++) {
            String key = batch.keys().get(i);
            byte[] event = ("{\"id\":" + (batch.id() * EVENT_IDS_PER_BATCH + i) + ",\"op\":\""
                            + batch.operations().get(i) + "\"" + source + ",\"key\":" + key + ",\"row\":"
                            + batch.rows().get(i) + "}")
                    .getBytes(UTF_8);
            var unused = producer.send(new ProducerRecord<>(topic, key.getBytes(UTF_8), event));
            byteCount += event.length;
        }
        return byteCount;
    }

    private void recordFailure(ChangeFeedRepository.Lease lease, RuntimeException exception) {
        closePublisher(lease.topic());
        FailedTopic previous = failuresByTopic.get(lease.topic());
        DeduplicatingErrorLogger errorLogger = previous == null
                ? new DeduplicatingErrorLogger(log, "the change feed " + lease.topic())
                : previous.errorLogger();
        failuresByTopic.put(lease.topic(), new FailedTopic(errorLogger, System.nanoTime()));
        // Kafka reports only the state of the transaction in the outer exception.
        Throwable cause = exception instanceof KafkaException ? KafkaClientFactory.findRootCause(exception) : exception;
        errorLogger.logFailure(cause);
        database.execute(sql -> ChangeFeedRepository.recordError(sql, lease, String.valueOf(cause.getMessage())));
    }

    private void closePublisher(String topic) {
        Optional.ofNullable(publishersByTopic.remove(topic))
                .ifPresent(publisher -> publisher.producer().close(Duration.ZERO));
    }

    @Override
    public void close() {
        List.copyOf(publishersByTopic.keySet()).forEach(this::closePublisher);
        try {
            if (hasAcquiredLease) {
                database.execute(sql -> ChangeFeedRepository.releaseLeases(sql, relayId));
            }
        } catch (UnreachableException e) {
            log.debug("The leases of change feeds cannot be released; they will expire", e);
        }
    }
}
