package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests broker failure in a three-broker cluster with replication factor 3. */
@Tag("slow")
class ReplicationIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onDedicatedCluster(3, 0);

    @ParameterizedTest
    @EnumSource
    void runSurvivesPermanentLossOfGroupCoordinator(Protocol protocol) throws Exception {
        scenario.setGroupProtocol(protocol)
                .defineItemJob(3_000, 100, "partitions: 12")
                .startProcesses(2)
                .startRun()
                .awaitSucceededTasks(200);
        String name = scenario.fixture.topicName;
        try (Admin admin = KafkaClientFactory.of(scenario.fixture.getServers()).createAdmin()) {
            assertThat(admin.describeTopics(List.of(name))
                            .allTopicNames()
                            .get()
                            .get(name)
                            .partitions())
                    .allMatch(partition -> partition.replicas().size() == 3);
            scenario.getCluster()
                    .brokers
                    .get(admin.describeConsumerGroups(List.of(name))
                            .all()
                            .get()
                            .get(name)
                            .coordinator()
                            .id())
                    .kill();
        }
        scenario.awaitSucceededTasks(1_500).setResponseDelayMillis(0);
    }
}
