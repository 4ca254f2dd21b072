package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Servers;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.DedicatedTestCluster;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultInjectingProxy;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.worker.Worker;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests servers and processes that are slow, but alive. */
@Tag("slow")
class SlowServerIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onDedicatedCluster(1, 1);

    private final FanoutTestExtension fixture = scenario.fixture;

    @ParameterizedTest
    @ValueSource(strings = {"kafka", "postgres"})
    void startupWaitsForSlowServer(String server) {
        DedicatedTestCluster.Route route = scenario.getCluster().routes.get(0);
        FaultInjectingProxy proxy = server.equals("kafka") ? route.kafka() : route.postgres();
        scenario.defineItemJob(10, 0).addScheduler(Map.of());
        proxy.stallTraffic();
        CompletableFuture.delayedExecutor(12, TimeUnit.SECONDS).execute(proxy::restoreTraffic);

        fixture.closeAfterTest(Worker.builder(Servers.of(
                        route.environment().get("FANOUT_KAFKA"),
                        route.environment().get("FANOUT_DB")))
                .environment(Map.of("WHO", "w0"))
                .start());

        scenario.startRun();
    }

    @Test
    void processPauseIsNotMistakenForBlockedThreads() {
        scenario.defineItemJob(10, 2_000, "timeout: 5s").startProcesses(1).startRun();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getInFlightCount()).isEqualTo(10));
        ChildProcess worker = scenario.workers.get(0);

        worker.suspend();
        Threads.sleep(Duration.ofSeconds(12));
        worker.resume();

        scenario.getInvariantChecker().awaitRunsFinished();
        assertThat(worker.readStderr()).doesNotContain("blocked");
        scenario.allowCrashes(1);
    }
}
