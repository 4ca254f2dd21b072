package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests handlers that hang, throw errors or halt the JVM. */
@Tag("slow")
class HandlerIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;

    private FaultScenario defineFaultyJob(String failureMode, int itemCount, String settings) throws IOException {
        fixture.environment.put("FAILURE_MODE", failureMode);
        return scenario.installHandler(FaultyHandler.class)
                .defineJob(
                        itemCount,
                        settings + "\nbackoff: 10ms\n" + FaultScenario.buildItemSteps(itemCount, "java: faulty"));
    }

    @Test
    void hangIgnoredInterruptAndErrorsEachConsumeOneAttempt() throws IOException {
        defineFaultyJob("mixed", 30, "timeout: 5s")
                .startProcesses(1)
                .startRun()
                .getInvariantChecker()
                .awaitRunsFinished();

        assertThat(fixture.queryRows("select input ->> 'n' from fanout.tasks where attempts = 2 order by id"))
                .containsExactly("7", "8", "9", "10");
        assertThat(scenario.workers
                        .get(0)
                        .awaitLog("1 of 10 threads are blocked")
                        .isAlive())
                .isTrue();
        scenario.expectRetries(4);
        scenario.allowDuplicateRequests(4);
    }

    @Test
    void workerWithBlockedThreadsLogsErrorAndExits() throws IOException {
        defineFaultyJob("uninterruptible", 30, "timeout: 5s").startProcesses(1).startRun();

        assertThat(scenario.workers.get(0).awaitExit())
                .matches(result -> result.exitCode() == 1 && result.stderr().contains("5 of 10 threads are blocked"));
        scenario.addWorker(Map.of());
        scenario.expectRetries(5);
        scenario.allowDuplicateRequests(5);
    }

    @ParameterizedTest
    @EnumSource
    void poisonTaskIsMarkedDeadAndOtherTasksSucceed(Protocol protocol) throws IOException {
        scenario.setGroupProtocol(protocol).setResponseDelayMillis(100);
        defineFaultyJob("halt", 60, "").startProcesses(1).startRun();

        FanoutTestExtension.waitUntilAsserted(() -> {
            if (!scenario.workers.get(scenario.workers.size() - 1).isAlive()) {
                scenario.addWorker(Map.of());
            }
            assertThat(scenario.getRun().hasEnded()).isTrue();
        });

        assertThat(scenario.workers)
                .as("three crashed workers and one live worker")
                .hasSize(4);

        assertThat(fixture.listDeadTaskErrors(scenario.getRun()))
                .singleElement()
                .asString()
                .contains("its worker died");
        scenario.getExpectedItems().remove("7");
        scenario.allowCrashes(3);
    }

    @Test
    void poisonTaskIsIsolatedWithSeveralWorkersInOneJvm() throws IOException {
        scenario.setResponseDelayMillis(100);
        defineFaultyJob("halt", 60, "").startRun();

        FanoutTestExtension.waitUntilAsserted(() -> {
            if (scenario.workers.stream().noneMatch(ChildProcess::isAlive)) {
                scenario.workers.add(fixture.startProcess(Map.of("WHO", "up"), "up", "--workers", "3", "--port", "0"));
            }
            assertThat(scenario.getRun().hasEnded()).isTrue();
        });

        scenario.getExpectedItems().remove("7");
        scenario.allowCrashes(3 * 3);
    }
}
