package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.fixture.ChangeFeedReader;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.outbox.ChangeFeedRepository;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests {@code publish}. */
class ChangeFeedIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final String topic = "feed." + fixture.jobName;

    private Path writeJob(String rows, String missing) {
        return fixture.writeJob(
                "steps: [{each: item, list: %s, save: {table: item, key: id, columns: {id: integer, name: text}, missing: %s, max_removed: 100%%, publish: %s}}]"
                        .formatted(rows, missing, topic));
    }

    private void saveRows(String rows, String missing) {
        assertThat(fixture.awaitRun(fixture.getClient().start(writeJob(rows, missing)))
                        .error())
                .isNull();
    }

    @Test
    void eachChangeIsPublishedBeforeAwaitReturns() {
        saveRows("[{id: 1, name: a}, {id: 2, name: b}, {id: 3, name: c}]", "delete");
        saveRows("[{id: 1, name: a}, {id: 2, name: changed}]", "delete");
        saveRows("[{id: 1, name: a}]", "{mark: deleted_at}");

        List<JsonNode> events = ChangeFeedReader.readEvents(fixture, topic);

        assertThat(events)
                .map(event -> event.get("run") + " " + event.get("op").asText() + " " + event.get("key") + " "
                        + event.at("/row/name").asText("-"))
                .containsExactly(
                        "1 insert {\"id\":1} a",
                        "1 insert {\"id\":2} b",
                        "1 insert {\"id\":3} c",
                        "2 update {\"id\":2} changed",
                        "2 delete {\"id\":3} -",
                        "3 mark {\"id\":2} changed");
        assertThat(events)
                .map(event -> event.get("id").asLong())
                .doesNotHaveDuplicates()
                .isSorted();
    }

    @Test
    void replayOfLargeFeedEqualsTable() {
        saveRows("'range(25000) | {id: ., name: \"a\"}'", "delete");
        saveRows("'range(12000) | {id: (. * 3), name: (. % 2 | tostring)}'", "delete");

        ChangeFeedReader.assertReplayEqualsTable(fixture, topic, "item");
    }

    @Test
    void rejectedMessageIsStallAndLosesNoChange() throws Exception {
        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(Map.of("max.message.bytes", "100"))))
                    .all()
                    .get();
            Path job = writeJob("[{id: 1, name: a}]", "delete");
            fixture.startScheduler();
            long run = fixture.getClient().start(job);
            FanoutTestExtension.waitUntilAsserted(
                    () -> assertThat(fixture.measureLag().stallCause()).isEqualTo(StallCause.FEED));
            assertThat(fixture.measureLag().healthReason()).contains(topic, "larger than the max message size");

            admin.incrementalAlterConfigs(Map.of(
                            new ConfigResource(ConfigResource.Type.TOPIC, topic),
                            List.of(new AlterConfigOp(
                                    new ConfigEntry("max.message.bytes", "1000000"), AlterConfigOp.OpType.SET))))
                    .all()
                    .get();
            fixture.awaitRun(run);
        }

        ChangeFeedReader.assertReplayEqualsTable(fixture, topic, "item");
        assertThat(fixture.measureLag().stallCause()).isNull();
    }

    @Test
    void relayWithEndedTermNeitherReadsNorDeletes() {
        fixture.planRun(fixture.getClient().start(writeJob("[{id: 1, name: a}]", "delete")));
        fixture.getDatabase().execute(sql -> {
            UUID firstRelay = UUID.randomUUID();
            ChangeFeedRepository.Lease first =
                    ChangeFeedRepository.acquireLease(sql, topic, firstRelay).orElseThrow();
            List<ChangeFeedRepository.ChangeBatch> batches = ChangeFeedRepository.listBatches(sql, first, 1);
            assertThat(ChangeFeedRepository.acquireLease(sql, topic, UUID.randomUUID()))
                    .isEmpty();
            ChangeFeedRepository.releaseLeases(sql, firstRelay);
            ChangeFeedRepository.Lease second = ChangeFeedRepository.acquireLease(sql, topic, UUID.randomUUID())
                    .orElseThrow();

            ChangeFeedRepository.deleteBatches(sql, first, batches);

            assertThat(ChangeFeedRepository.listBatches(sql, first, 1)).isEmpty();
            assertThat(ChangeFeedRepository.listBatches(sql, second, 1))
                    .hasSize(1)
                    .isEqualTo(batches);
        });
    }
}
