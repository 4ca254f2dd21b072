package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Servers;
import dev.fanout.embedded.Ports;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs against a Kafka 3 broker. {@code .ci/kafka-3} downloads its jars, and names their directory. */
@Tag("kafka-3")
class Kafka3IT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private ChildProcess startKafkaClass(String... classAndArguments) {
        String javaBinary =
                Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return fixture.startProcess(Stream.concat(
                        Stream.of(javaBinary, "-Xmx256m", "-cp", System.getProperty("kafka3.jars") + "/*"),
                        Stream.of(classAndArguments))
                .toList());
    }

    @BeforeEach
    void startBroker() throws IOException {
        int port = Ports.findFreePort();
        String settings = fixture.writeFile("broker.properties", """
                node.id=1
                process.roles=broker,controller
                listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@127.0.0.1:%2$d
                log.dirs=kafka-data
                offsets.topic.replication.factor=1
                offsets.topic.num.partitions=1
                """.formatted(port, Ports.findFreePort()))
                .toString();
        startKafkaClass("kafka.tools.StorageTool", "format", "-t", "ZmFub3V0LXRlc3Qtbm9kZQ", "-c", settings)
                .awaitExit()
                .assertSuccess();
        startKafkaClass("kafka.Kafka", settings);
        fixture.environment.putAll(Map.of("FANOUT_KAFKA", "127.0.0.1:" + port, "FANOUT_KAFKA_CONFIG", ""));
        FanoutTestExtension.waitUntilAsserted(
                KafkaClientFactory.of(Servers.of("127.0.0.1:" + port, ""))::requireReachable);
    }

    @Test
    void jobRunsAndReplaysWithDefaultSettings() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.startProcess("worker");

        fixture.runCommand(
                        "run",
                        fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 100))
                                .toString())
                .assertSuccess();
        fixture.runCommand("replay", fixture.jobName, "--since", "1h").assertSuccess();

        assertThat(fixture.countRows("item")).isEqualTo(100);
        assertThat(fixture.httpServer.getRequests()).hasSize(200);
        assertThat(fixture.runCommand("lag").assertSuccess().stdout()).contains("idle");
    }

    @Test
    void consumerProtocolStopsWorker() {
        String file =
                fixture.writeFile("kafka.properties", "group.protocol=consumer").toString();

        fixture.runCommand("worker", "--kafka-config", file).assertFailure(2, "needs Kafka 4.0 or later");
    }
}
