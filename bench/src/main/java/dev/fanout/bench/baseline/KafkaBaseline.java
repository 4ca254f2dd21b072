package dev.fanout.bench.baseline;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.IntegerSerializer;

/** A baseline whose tasks are Kafka messages: a dedicated topic, a producer and worker processes. */
public final class KafkaBaseline implements SystemUnderTest {
    private static final int PARTITIONS = 24;

    private final String topic = "baseline-" + UUID.randomUUID();
    private final int partitionCount;
    private final KafkaProducer<Integer, Integer> producer;
    private final List<Process> workers = new ArrayList<>();
    private Predicate<Workload> workloadFilter = workload -> true;

    private KafkaBaseline(BenchmarkEnvironment environment, int partitionCount) throws Exception {
        this.partitionCount = partitionCount;
        try (Admin admin = KafkaClientFactory.of(environment.getServers()).createAdmin()) {
            admin.createTopics(List.of(new NewTopic(topic, partitionCount, (short) 1)))
                    .all()
                    .get();
            admin.incrementalAlterConfigs(Map.of(
                            new ConfigResource(ConfigResource.Type.GROUP, topic),
                            List.of(
                                    newSetOperation("share.auto.offset.reset", "earliest"),
                                    newSetOperation("share.record.lock.duration.ms", "15000"))))
                    .all()
                    .get();
        }
        producer = new KafkaProducer<>(
                KafkaSettings.addConnection(
                        environment.getServers(),
                        Map.of(
                                "linger.ms",
                                20,
                                "batch.size",
                                partitionCount == 1 ? 512 : 16_384,
                                "max.in.flight.requests.per.connection",
                                1)),
                new IntegerSerializer(),
                new IntegerSerializer());
    }

    private static AlterConfigOp newSetOperation(String name, String value) {
        return new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    }

    /** Parallel Consumer processes no records with kafka-clients 4.x, so its workers use 3.9. */
    public static SystemUnderTest startParallelConsumer(BenchmarkEnvironment environment, Workload workload)
            throws Exception {
        KafkaBaseline baseline = new KafkaBaseline(environment, PARTITIONS);
        String kafka3ClassPath = System.getProperty("bench.kafka3") + File.pathSeparator;
        return baseline.startWorkers(
                environment,
                workload,
                BaselineProcess.of(environment, kafka3ClassPath, ParallelConsumerWorker.class, baseline.topic));
    }

    public static SystemUnderTest startBatchedLoop(BenchmarkEnvironment environment, Workload workload)
            throws Exception {
        KafkaBaseline baseline = new KafkaBaseline(environment, PARTITIONS);
        return baseline.startWorkers(
                environment,
                workload,
                BaselineProcess.of(environment, "", BatchedLoopWorker.class, baseline.topic, "group", "500"));
    }

    /**
     * Uses the fastest settings per workload: small polls of one shared partition for tasks that sleep, and large
     * polls for zero-duration tasks.
     */
    public static SystemUnderTest startShareGroup(BenchmarkEnvironment environment, Workload workload)
            throws Exception {
        boolean hasZeroDuration = workload.taskMillis() == 0;
        KafkaBaseline baseline = new KafkaBaseline(environment, hasZeroDuration ? PARTITIONS : 1);
        baseline.workloadFilter = other -> (other.taskMillis() == 0) == hasZeroDuration;
        return baseline.startWorkers(
                environment,
                workload,
                BaselineProcess.of(
                        environment,
                        "",
                        BatchedLoopWorker.class,
                        baseline.topic,
                        "share",
                        hasZeroDuration ? "500" : "50"));
    }

    private KafkaBaseline startWorkers(
            BenchmarkEnvironment environment, Workload workload, ProcessBuilder workerCommand) throws IOException {
        workers.addAll(environment.startWorkers(workerCommand, workload.workerCount()));
        return this;
    }

    @Override
    public boolean isConfiguredFor(Workload workload) {
        return workloadFilter.test(workload);
    }

    @Override
    public void submitTasks(Workload workload) {
        for (int id = 1; id <= workload.taskCount(); id++) {
            var unused = producer.send(new ProducerRecord<>(topic, id % partitionCount, null, id));
        }
        producer.flush();
    }

    @Override
    public List<Process> getWorkers() {
        return workers;
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(workers);
        producer.close();
    }
}
