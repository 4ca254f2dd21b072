package dev.fanout.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChangeFeedReader;
import dev.fanout.fixture.DedicatedTestCluster;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests a Kafka user that has only the ACLs that the manual requires. */
@Tag("slow")
class AclIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onClusterWithAcls();

    private final FanoutTestExtension fixture = scenario.fixture;

    private static AclBinding createAcl(ResourceType type, AclOperation operation) {
        return new AclBinding(
                new ResourcePattern(type, "fanout.", PatternType.PREFIXED),
                new AccessControlEntry("User:fanout", "*", operation, AclPermissionType.ALLOW));
    }

    @BeforeEach
    void grantRequiredAcls() throws Exception {
        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            admin.createAcls(List.of(
                            createAcl(ResourceType.TOPIC, AclOperation.READ),
                            createAcl(ResourceType.TOPIC, AclOperation.WRITE),
                            createAcl(ResourceType.GROUP, AclOperation.READ)))
                    .all()
                    .get();
        }
        fixture.environment.put("FANOUT_KAFKA", scenario.getCluster().getSaslAddress());
        scenario.setKafkaConfig(
                "security.protocol=SASL_PLAINTEXT",
                "sasl.mechanism=PLAIN",
                "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=\"fanout\" password=\"%s\";"
                        .formatted(DedicatedTestCluster.SASL_PASSWORD));
    }

    @Test
    void existingTopicWithFewerPartitionsIsUsed() throws IOException {
        scenario.defineItemJob(100, 0, "partitions: 2");
        fixture.writeFile(
                "jobs/" + fixture.jobName + ".yaml",
                Files.readString(scenario.getJobFile()).replace("partitions: 2", "partitions: 8"));

        scenario.startProcesses(1).startRun().getInvariantChecker().awaitRunsFinished();

        assertThat(scenario.schedulers.get(0).readStderr())
                .contains("denied the request to add partitions to fanout." + fixture.jobName);
        assertThat(fixture.runCommand("replay", fixture.jobName, "--since", "1h", "--dry-run")
                        .assertSuccess()
                        .stdout())
                .contains("100 tasks");
    }

    @Test
    void expiredRunIsDeleted() {
        scenario.defineJob(0, "steps: [{each: n, list: [1]}]");
        Stream.generate(() -> fixture.getClient().start(scenario.getJobFile()))
                .limit(2)
                .forEach(fixture::awaitRun);
        fixture.queryRows("update fanout.run set finished_at = now() - interval '20 days' where id = 1");

        scenario.addScheduler(Map.of());

        FanoutTestExtension.waitUntilAsserted(() ->
                assertThat(fixture.queryRows("select id from fanout.runs")).containsExactly("2"));
    }

    @Test
    void deniedOperationIsLoggedWithItsTopic() {
        fixture.writeJob("steps: [{each: n, list: [1]}]");

        assertThat(scenario.addScheduler(Map.of()).awaitLog("denied").readStderr())
                .contains("Kafka's ACLs denied the request to create the topic fanout." + fixture.jobName);
    }

    @Test
    void deniedJobIsReportedAsStalledAndDoesNotHideLaterJobs() throws Exception {
        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            admin.createAcls(List.of(new AclBinding(
                            new ResourcePattern(ResourceType.TOPIC, "fanout.denied", PatternType.LITERAL),
                            new AccessControlEntry("User:fanout", "*", AclOperation.ALL, AclPermissionType.DENY))))
                    .all()
                    .get();
        }
        fixture.writeJob("denied", "steps: [{each: n, list: [1]}]");
        scenario.defineJob(0, "steps: [{each: n, list: [1]}]");

        URI metrics = URI.create(scenario.addScheduler(Map.of()).awaitAddress() + "/metrics");

        FanoutTestExtension.waitUntilAsserted(() -> assertThat(IOUtils.toString(metrics, UTF_8))
                .contains(
                        "fanout_verdict{job_name=\"denied\",verdict=\"stalled\"} 1",
                        "fanout_pending_tasks{job_name=\"" + fixture.jobName));
    }

    @Test
    void deniedChangeFeedWaitsForItsAcls() throws Exception {
        scenario.defineJob(
                        0,
                        "steps: [{each: n, list: [{id: 1}], save: {table: change, key: id, columns: auto, publish: changes}}]")
                .startRun()
                .addScheduler(Map.of());
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().healthReason())
                        .contains("changes are not being published to changes", "denied"));

        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            admin.createTopics(List.of(new NewTopic("changes", 1, (short) 1)))
                    .all()
                    .get();
            admin.createAcls(List.of(
                            createAcl(ResourceType.TRANSACTIONAL_ID, AclOperation.WRITE),
                            new AclBinding(
                                    new ResourcePattern(ResourceType.TOPIC, "changes", PatternType.LITERAL),
                                    new AccessControlEntry(
                                            "User:fanout", "*", AclOperation.WRITE, AclPermissionType.ALLOW))))
                    .all()
                    .get();
        }

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.change_batch")).isZero());
        ChangeFeedReader.assertReplayEqualsTable(fixture, "changes", "change");
    }
}
