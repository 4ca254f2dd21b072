package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.embedded.KafkaNode;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.DedicatedTestCluster;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultInjectingProxy;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests server crashes and network failures. Processing resumes automatically and consumes no attempt. */
@Tag("slow")
class OutageIT {
    private static final Duration OUTAGE_DURATION = Duration.ofSeconds(40);

    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onDedicatedCluster(1, 1);

    private final FanoutTestExtension fixture = scenario.fixture;

    /** Starts two workers, the first connected through the returned route, and waits for 300 tasks to succeed. */
    private DedicatedTestCluster.Route startRunAndAwaitProgress(int itemCount) {
        DedicatedTestCluster.Route route = scenario.getCluster().routes.get(0);
        scenario.addWorker(route.environment());
        scenario.defineItemJob(itemCount, 100).startProcesses(2).startRun().awaitSucceededTasks(300);
        return route;
    }

    @Test
    void runSurvivesFortySecondPostgresOutage() {
        startRunAndAwaitProgress(1_200);
        scenario.getCluster().postgres.kill();
        int requestCount = fixture.httpServer.getRequests().size();
        FanoutTestExtension.assertContinuously(
                OUTAGE_DURATION,
                () -> assertThat(fixture.httpServer.getRequests().size())
                        .as("request count under backpressure")
                        .isLessThanOrEqualTo(requestCount + 40));
        scenario.getCluster().postgres.start();
    }

    @ParameterizedTest
    @EnumSource
    void runSurvivesFortySecondKafkaOutage(Protocol protocol) {
        scenario.setGroupProtocol(protocol);
        startRunAndAwaitProgress(3_000);
        KafkaNode broker = scenario.getCluster().brokers.get(0);
        broker.kill();
        FanoutTestExtension.assertContinuously(
                OUTAGE_DURATION, () -> assertThat(scenario.workers).allMatch(ChildProcess::isAlive));
        broker.start();
        scenario.awaitSucceededTasks(0).setResponseDelayMillis(10);
    }

    @Test
    void runSurvivesLostCommitResponses() {
        FaultInjectingProxy proxy = startRunAndAwaitProgress(1_200).postgres();
        proxy.dropCommitResponses(10);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(proxy.hasDroppedAllResponses()).isTrue());
    }

    @Test
    void runSurvivesUnresponsivePostgresConnections() {
        startRunAndAwaitProgress(1_200).postgres().blackholeConnections();
    }

    @Test
    void workerDisconnectedFromPostgresReleasesItsPartitions() {
        fixture.environment.put("FANOUT_MAX_OUTAGE", "3s");
        FaultInjectingProxy proxy = startRunAndAwaitProgress(900).postgres();
        proxy.resetConnections();
        scenario.getInvariantChecker().awaitRunsFinished();
        proxy.restoreTraffic();
        fixture.awaitMembers(fixture.jobName, 2);
        scenario.allowCrashes(1);
    }

    @Test
    void workerDisconnectedFromKafkaStopsBeforePartitionsAreReassigned() {
        FaultInjectingProxy proxy = startRunAndAwaitProgress(2_400).kafka();
        proxy.stallTraffic();
        scenario.getInvariantChecker().awaitRunsFinished();
        proxy.restoreTraffic();
        fixture.awaitMembers(fixture.jobName, 2);
        scenario.allowCrashes(1);
    }

    @Test
    void saslUsesPropertiesFileAndReportsWrongPassword() {
        String saslConfig = """
                security.protocol=SASL_PLAINTEXT
                sasl.mechanism=PLAIN
                sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="fanout" password="%s";
                """;
        fixture.environment.put("FANOUT_KAFKA", scenario.getCluster().getSaslAddress());
        scenario.defineItemJob(100, 0);
        String job = scenario.getJobFile().toString();
        fixture.runCommand("run", job).assertFailure(3, "does it need TLS or SASL");
        scenario.setKafkaConfig(saslConfig.formatted("wrong"));
        fixture.runCommand("run", job).assertFailure(3, "Invalid username or password");

        scenario.setKafkaConfig(saslConfig.formatted(DedicatedTestCluster.SASL_PASSWORD))
                .startProcesses(1);
        fixture.runCommand("run", job).assertSuccess();
    }

    @Test
    void unreachableServersBlockServiceStartupAndFailCommandsWithExitCode3() {
        DedicatedTestCluster.Route route = scenario.getCluster().routes.get(0);
        fixture.environment.putAll(route.environment());
        scenario.defineItemJob(100, 0).startRun();
        route.postgres().resetConnections();
        route.kafka().resetConnections();
        List<ChildProcess> services = List.of(scenario.addWorker(Map.of()), scenario.addScheduler(Map.of()));

        fixture.runCommand("runs").assertFailure(3, "PostgreSQL at", "cannot be reached");
        services.forEach(service -> service.awaitLog("Waiting: PostgreSQL"));
        route.postgres().restoreTraffic();
        fixture.runCommand("lag").assertFailure(3, "Kafka at", "cannot be reached");
        services.forEach(service -> service.awaitLog("Waiting: Kafka"));
        route.kafka().restoreTraffic();
    }
}
