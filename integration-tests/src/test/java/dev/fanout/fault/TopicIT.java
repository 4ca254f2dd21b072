package dev.fanout.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.internal.kafka.TaskMessage;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Tests loss of task messages or offsets during a run, and foreign messages in the topic. Pending tasks are
 * republished, and finished tasks are not executed again.
 */
@Tag("slow")
class TopicIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;
    private final String topic = fixture.topicName;
    private Admin admin;

    /** Uses small worker buffers, so that most task messages exist only in Kafka. */
    private void startRunAndAwaitProgress(int workerCount) {
        admin = fixture.closeAfterTest(
                KafkaClientFactory.of(fixture.getServers()).createAdmin());
        scenario.allowMessageLoss();
        fixture.environment.put("FANOUT_MAX_POLL_RECORDS", "5");
        scenario.defineItemJob(4_000, 50, "partitions: 2")
                .startProcesses(workerCount)
                .startRun()
                .awaitSucceededTasks(200);
    }

    private void stopWorker() {
        scenario.workers.get(0).stop().assertSuccess();
        assertThat(scenario.getRun().pending()).isPositive();
    }

    @ParameterizedTest
    @EnumSource
    void runSurvivesTopicDeletion(Protocol protocol) throws Exception {
        scenario.setGroupProtocol(protocol);
        startRunAndAwaitProgress(2);
        admin.deleteTopics(List.of(topic)).all().get();
        scenario.schedulers.get(0).awaitLog("sending them again");
        scenario.setResponseDelayMillis(0);
    }

    @Test
    void runSurvivesDeletionOfUncommittedRecords() throws Exception {
        startRunAndAwaitProgress(1);
        stopWorker();
        admin.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(1_500)))
                .all()
                .get();
        scenario.addWorker(Map.of());
        scenario.setResponseDelayMillis(0);
    }

    @Test
    void runSurvivesOffsetResetToLogEnd() throws Exception {
        startRunAndAwaitProgress(1);
        stopWorker();
        admin.alterConsumerGroupOffsets(
                        topic,
                        Map.of(
                                new TopicPartition(topic, 0),
                                new OffsetAndMetadata(2_000),
                                new TopicPartition(topic, 1),
                                new OffsetAndMetadata(2_000)))
                .all()
                .get();
        scenario.addWorker(Map.of());
        scenario.setResponseDelayMillis(0);
    }

    @Test
    void runSurvivesOffsetExpiry() throws Exception {
        startRunAndAwaitProgress(1);
        stopWorker();
        admin.deleteConsumerGroups(List.of(topic)).all().get();
        scenario.addWorker(Map.of());
        scenario.setResponseDelayMillis(0);
    }

    @Test
    void invalidMessagesAreSkippedAndLagReachesZero() throws Exception {
        scenario.defineItemJob(2, 0, "partitions: 1")
                .startProcesses(1)
                .startRun()
                .getInvariantChecker()
                .awaitRunsFinished();
        long firstRunId = scenario.getRun().id();
        Map<String, Object> settings = new HashMap<>(fixture.getServers().kafkaProperties());
        settings.putAll(Map.of("bootstrap.servers", fixture.getServers().kafka(), "transactional.id", fixture.jobName));
        try (KafkaProducer<byte[], byte[]> externalProducer =
                new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            externalProducer.initTransactions();
            externalProducer.beginTransaction();
            for (byte[] message : Arrays.asList(
                    new byte[] {-1, 0, 1},
                    null,
                    "{}".getBytes(UTF_8),
                    new TaskMessage(1, "another", fixture.jobName, firstRunId, "item", 1, 1).toBytes(),
                    new TaskMessage(
                                    1,
                                    fixture.queryRows("select id from fanout.installation")
                                            .get(0),
                                    fixture.jobName,
                                    firstRunId,
                                    "item",
                                    1,
                                    1)
                            .toBytes(),
                    new TaskMessage(
                                    1,
                                    fixture.queryRows("select id from fanout.installation")
                                            .get(0),
                                    fixture.jobName,
                                    -7,
                                    "item",
                                    1,
                                    1)
                            .toBytes())) {
                externalProducer.send(new ProducerRecord<>(topic, message)).get();
            }
            externalProducer.commitTransaction();
        }

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().partitions().get(0))
                        .matches(partition -> partition.end() == 9 && partition.committed() == 9));

        scenario.workers.get(0).awaitLog("not a task message of this installation (4 so far)");
    }
}
