package dev.fanout.producer.internal.replay;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.replay.OffsetRange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads the task messages in offset ranges with a dedicated consumer, without pausing the workers. */
public final class MessageRangeReader {
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(15);

    private final TopicAdmin topicAdmin;
    private final String installationId;

    public MessageRangeReader(TopicAdmin topicAdmin, String installationId) {
        this.topicAdmin = topicAdmin;
        this.installationId = installationId;
    }

    void readRanges(
            String job, TopicAdmin.Topic topic, List<OffsetRange> ranges, Consumer<List<TaskMessage>> batchConsumer) {
        List<Long> endOffsets = topicAdmin.listOffsets(topic, OffsetSpec.latest());
        Map<TopicPartition, Long> remainingEndOffsets = new HashMap<>();
        List<OffsetRange> existingRanges = ranges.stream()
                .filter(range -> range.partition() < endOffsets.size())
                .toList();
        existingRanges.forEach(range -> remainingEndOffsets.put(
                topic.toTopicPartition(range.partition()), Math.min(range.to(), endOffsets.get(range.partition()))));
        try (KafkaConsumer<byte[], byte[]> consumer =
                topicAdmin.getClientFactory().createRangeConsumer()) {
            consumer.assign(Set.copyOf(remainingEndOffsets.keySet()));
            existingRanges.forEach(range -> consumer.seek(topic.toTopicPartition(range.partition()), range.from()));
            long lastRecordAtNanos = System.nanoTime();
            while (removeFinishedPartitions(consumer, remainingEndOffsets)) {
                ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(200));
                if (!records.isEmpty()) {
                    batchConsumer.accept(parseTaskMessages(job, records, remainingEndOffsets));
                    lastRecordAtNanos = System.nanoTime();
                } else if (System.nanoTime() - lastRecordAtNanos > READ_TIMEOUT.toNanos()) {
                    throw new UnreachableException(
                            "Kafka stopped responding while " + topic.name() + " was being read", null);
                }
            }
        }
    }

    private static boolean removeFinishedPartitions(
            KafkaConsumer<byte[], byte[]> consumer, Map<TopicPartition, Long> remainingEndOffsets) {
        List<TopicPartition> finished = remainingEndOffsets.entrySet().stream()
                .filter(end -> consumer.position(end.getKey()) >= end.getValue())
                .map(Map.Entry::getKey)
                .toList();
        consumer.pause(finished);
        finished.forEach(remainingEndOffsets::remove);
        return !remainingEndOffsets.isEmpty();
    }

    private List<TaskMessage> parseTaskMessages(
            String job, ConsumerRecords<byte[], byte[]> records, Map<TopicPartition, Long> endOffsets) {
        List<TaskMessage> taskMessages = new ArrayList<>();
        for (TopicPartition partition : records.partitions()) {
            for (ConsumerRecord<byte[], byte[]> consumerRecord : records.records(partition)) {
                TaskMessage taskMessage = TaskMessage.parse(consumerRecord.value(), installationId, job);
                if (taskMessage != null && consumerRecord.offset() < endOffsets.getOrDefault(partition, 0L)) {
                    taskMessages.add(taskMessage);
                }
            }
        }
        return taskMessages;
    }
}
