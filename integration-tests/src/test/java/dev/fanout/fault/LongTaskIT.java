package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import dev.fanout.testsupport.StubHttpServer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Tests that partitions move while one of their tasks is running. The first item of each partition runs until the test
 * releases it.
 */
@Tag("slow")
class LongTaskIT {
    private static final int ITEM_COUNT = 1_000;
    private static final int LONG_TASK_COUNT = 6;

    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;

    private final CountDownLatch longTask = new CountDownLatch(1);

    private void startRunWithLongTask(Protocol protocol) {
        fixture.httpServer.addRoute("/long", request -> {
            if (Integer.parseInt(request.getLastPathSegment()) <= LONG_TASK_COUNT) {
                longTask.await();
            }
            Thread.sleep(100);
            return StubHttpServer.Response.ofJson("{'id': '" + request.getLastPathSegment() + "'}");
        });
        scenario.setGroupProtocol(protocol)
                .defineJob(
                        ITEM_COUNT, "timeout: 1h\n" + FaultScenario.buildItemSteps(ITEM_COUNT, "get: SITE/long/${n}"))
                .startProcesses(1)
                .startRun()
                .awaitSucceededTasks(20);
    }

    private ChildProcess replaceWorker() {
        ChildProcess stoppingWorker = scenario.workers.get(0);
        stoppingWorker.getProcessHandles().forEach(ProcessHandle::destroy);
        scenario.addWorker(Map.of());
        scenario.awaitSucceededTasks(ITEM_COUNT - LONG_TASK_COUNT);
        return stoppingWorker;
    }

    @ParameterizedTest
    @EnumSource
    void stoppingWorkerReleasesPartitionsAndStoresLongTask(Protocol protocol) {
        startRunWithLongTask(protocol);

        ChildProcess stoppingWorker = replaceWorker().awaitLog("Waiting for 6 tasks of " + fixture.jobName);
        // Longer than a lease lasts without renewal.
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(20),
                () -> assertThat(fixture.httpServer.countDuplicateRequests()).isZero());
        longTask.countDown();

        stoppingWorker.awaitExit().assertSuccess();
    }

    @Test
    void longTaskOfKilledWorkerRunsAgainBeforeItsTimeout() {
        startRunWithLongTask(Protocol.CONSUMER);

        replaceWorker().kill();
        longTask.countDown();

        scenario.allowDuplicateRequests(LONG_TASK_COUNT);
        scenario.allowMessageLoss();
    }

    @ParameterizedTest
    @EnumSource
    void rebalanceDoesNotWaitForLongTask(Protocol protocol) {
        startRunWithLongTask(protocol);

        IntStream.range(0, 2).forEach(index -> scenario.addWorker(Map.of()));
        fixture.awaitMembers(fixture.jobName, 3);

        scenario.awaitSucceededTasks(ITEM_COUNT - LONG_TASK_COUNT);
        longTask.countDown();
    }
}
