package dev.fanout.bench.scenario;

import dev.fanout.api.RunSummary;
import dev.fanout.bench.baseline.KafkaSettings;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.BenchmarkRunner;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Results;
import dev.fanout.bench.workload.Workload;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.IntegerSerializer;

/**
 * Compares the latency of a one-task run on an idle cluster, from insertion to completion, with the round trip of one
 * message through the same broker.
 */
final class LatencyBenchmark implements BenchmarkScenario {
    private static final int ITERATIONS = 31;
    private static final int WARM_UP_RUNS = 300;

    /** Once per this many iterations, the pause is long enough for the workers to enter idle backoff. */
    private static final int LONG_PAUSE_PERIOD = 6;

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        try (FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "")) {
            BenchmarkRunner.measureIteration(environment, cluster, Workload.QUICK);
            Path jobFile = cluster.writeJobFile("race", 1, "java: race", "");
            for (int iteration = 0; iteration < WARM_UP_RUNS; iteration++) {
                long run = cluster.getClient().start(jobFile);
                while (!cluster.hasSucceeded(run)) {
                    Thread.sleep(10);
                }
            }
            Random random = new Random(1);
            List<Double> latenciesMillis = new ArrayList<>();
            for (int iteration = 0; iteration < ITERATIONS; iteration++) {
                Thread.sleep((iteration % LONG_PAUSE_PERIOD == 1 ? 12_000 : 500) + random.nextInt(200));
                RunSummary run = cluster.awaitRun(cluster.getClient().start(jobFile));
                latenciesMillis.add((double) Duration.between(run.startedAt(), run.finishedAt())
                                .toNanos()
                        / 1e6);
            }
            double roundTripMillis = measureRoundTripMillis(environment);
            report.addMeasurement(
                    "Kafka round trip",
                    "%.1f ms; latency target %.1f ms".formatted(roundTripMillis, 4 * roundTripMillis + 50));
            report.addMeasurement(
                    "after 12 s of idleness",
                    "%.1f ms"
                            .formatted(Results.computeMedian(IntStream.range(0, ITERATIONS)
                                    .filter(iteration -> iteration % LONG_PAUSE_PERIOD == 1)
                                    .mapToObj(latenciesMillis::get)
                                    .toList())));
            report.addMeasurement(
                    "a run of one task",
                    "%.1f ms; the slowest of %d took %.1f ms"
                            .formatted(
                                    Results.computeMedian(latenciesMillis),
                                    ITERATIONS,
                                    Collections.max(latenciesMillis)));
        }
    }

    private static double measureRoundTripMillis(BenchmarkEnvironment environment) throws Exception {
        TopicPartition partition = new TopicPartition("round-trip", 0);
        Map<String, Object> settings = KafkaSettings.addConnection(
                environment.getServers(), Map.of("linger.ms", 0, "auto.offset.reset", "earliest"));
        try (Admin admin = KafkaClientFactory.of(environment.getServers()).createAdmin();
                KafkaProducer<Integer, Integer> producer =
                        new KafkaProducer<>(settings, new IntegerSerializer(), new IntegerSerializer());
                KafkaConsumer<Integer, Integer> consumer =
                        new KafkaConsumer<>(settings, new IntegerDeserializer(), new IntegerDeserializer())) {
            admin.createTopics(List.of(new NewTopic(partition.topic(), 1, (short) 1)))
                    .all()
                    .get();
            consumer.assign(List.of(partition));
            List<Double> latenciesMillis = new ArrayList<>();
            for (int iteration = 0; iteration < 10 * ITERATIONS; iteration++) {
                consumer.poll(Duration.ofMillis(10));
                long startNanos = System.nanoTime();
                var unused = producer.send(new ProducerRecord<>(partition.topic(), iteration));
                consumer.poll(Duration.ofSeconds(30));
                latenciesMillis.add((double) (System.nanoTime() - startNanos) / 1e6);
            }
            return Results.computeMedian(latenciesMillis);
        }
    }
}
