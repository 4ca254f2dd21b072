package dev.fanout.bench.baseline;

import dev.fanout.api.Servers;
import dev.fanout.bench.workload.SharedWorkloadState;
import dev.fanout.bench.workload.Workload;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.IntegerDeserializer;

/** Confluent's Parallel Consumer: unordered, with a commit each second. Each task stores its own row. */
public final class ParallelConsumerWorker {
    private ParallelConsumerWorker() {}

    /** The only argument is the topic. */
    public static void main(String[] arguments) {
        SharedWorkloadState workloadState = SharedWorkloadState.fromEnvironment();
        PageTable pageTable = PageTable.fromEnvironment();
        Map<String, Object> settings = KafkaSettings.addConnection(
                Servers.fromEnvironment(),
                Map.of(
                        "group.id",
                        arguments[0],
                        "enable.auto.commit",
                        false,
                        "auto.offset.reset",
                        "earliest",
                        "session.timeout.ms",
                        6_000,
                        "heartbeat.interval.ms",
                        500));
        ParallelStreamProcessor<Integer, Integer> processor =
                ParallelStreamProcessor.createEosStreamProcessor(ParallelConsumerOptions.<Integer, Integer>builder()
                        .consumer(new KafkaConsumer<>(settings, new IntegerDeserializer(), new IntegerDeserializer()))
                        .ordering(ParallelConsumerOptions.ProcessingOrder.UNORDERED)
                        .maxConcurrency(Workload.THREADS_PER_WORKER)
                        .commitInterval(Duration.ofSeconds(1))
                        .build());
        processor.subscribe(List.of(arguments[0]));
        processor.poll(message -> pageTable.upsertRows(workloadState.executeTask(message.value())));
    }
}
