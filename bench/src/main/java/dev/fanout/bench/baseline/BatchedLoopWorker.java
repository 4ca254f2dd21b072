package dev.fanout.bench.baseline;

import dev.fanout.api.Servers;
import dev.fanout.bench.workload.SharedWorkloadState;
import dev.fanout.bench.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.IntegerDeserializer;

/**
 * A plain consumer loop on a consumer group or share group: polls, runs the batch on the thread pool, stores the rows
 * in one statement, and commits.
 */
public final class BatchedLoopWorker {
    private static final Duration POLL_TIMEOUT = Duration.ofSeconds(1);

    private final SharedWorkloadState workloadState = SharedWorkloadState.fromEnvironment();
    private final PageTable pageTable = PageTable.fromEnvironment();
    private final ExecutorService pool = Executors.newFixedThreadPool(Workload.THREADS_PER_WORKER);

    private BatchedLoopWorker() {}

    /** Arguments: the topic, {@code group} or {@code share}, and the maximum number of records per poll. */
    public static void main(String[] arguments) throws Exception {
        List<String> topics = List.of(arguments[0]);
        Map<String, Object> settings = KafkaSettings.addConnection(
                Servers.fromEnvironment(), Map.of("group.id", arguments[0], "max.poll.records", arguments[2]));
        BatchedLoopWorker worker = new BatchedLoopWorker();
        if (arguments[1].equals("share")) {
            settings.put("share.acquire.mode", arguments[2].equals("500") ? "batch_optimized" : "record_limit");
            KafkaShareConsumer<Integer, Integer> consumer =
                    new KafkaShareConsumer<>(settings, new IntegerDeserializer(), new IntegerDeserializer());
            consumer.subscribe(topics);
            // The next poll acknowledges the records of the previous poll.
            worker.runPollLoop(() -> consumer.poll(POLL_TIMEOUT), () -> {});
        } else {
            settings.putAll(
                    Map.of("group.protocol", "consumer", "enable.auto.commit", false, "auto.offset.reset", "earliest"));
            KafkaConsumer<Integer, Integer> consumer =
                    new KafkaConsumer<>(settings, new IntegerDeserializer(), new IntegerDeserializer());
            consumer.subscribe(topics);
            worker.runPollLoop(() -> consumer.poll(POLL_TIMEOUT), consumer::commitAsync);
        }
    }

    private void runPollLoop(Supplier<ConsumerRecords<Integer, Integer>> poll, Runnable commit) throws Exception {
        while (true) {
            List<Callable<SharedWorkloadState.Page>> tasks = new ArrayList<>();
            poll.get().forEach(message -> tasks.add(() -> workloadState.executeTask(message.value())));
            List<SharedWorkloadState.Page> rows = new ArrayList<>();
            for (Future<SharedWorkloadState.Page> row : pool.invokeAll(tasks)) {
                rows.add(row.get());
            }
            if (!rows.isEmpty()) {
                pageTable.upsertRows(rows);
                commit.run();
            }
        }
    }
}
