package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ProduceQuotaIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onDedicatedCluster(1, 0);

    private final FanoutTestExtension fixture = scenario.fixture;

    @Test
    void largeRunIsPublishedUnderProduceQuota() throws Exception {
        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            admin.alterClientQuotas(List.of(new ClientQuotaAlteration(
                            new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, "limited")),
                            List.of(new ClientQuotaAlteration.Op("producer_byte_rate", 60_000.0)))))
                    .all()
                    .get();
        }
        // About 2.5 MB of messages, of which the quota admits a quarter within the producer's delivery timeout.
        scenario.setKafkaConfig("client.id=limited", "compression.type=none")
                .defineJob(
                        0, "steps: [{each: n, range: {from: 1, to: 20000}}, {each: call, post: \"SITE/item/${n}\"}]");

        scenario.startProcesses(1).startRun();

        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.countRows("fanout.runs where succeeded = 20000"))
                .isOne());
        // The quota delays the broker's response, so the last tasks can end before their entries are marked as
        // published.
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.outbox where topic_id is null"))
                        .isZero());
    }
}
