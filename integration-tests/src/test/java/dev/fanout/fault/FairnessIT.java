package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.testsupport.StubHttpServer;
import dev.fanout.worker.Worker;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests that a large, slow job does not starve a second job on the same workers. */
class FairnessIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;

    private final StubHttpServer smallJobServer =
            fixture.closeAfterTest(new StubHttpServer().addDelayedRoute("/small", 0));
    private final Semaphore responsePermits = new Semaphore(0, true);

    private long startLargeRunWithIdleJob(int itemCount, String settings) {
        fixture.getRuntime().createJobRegistry().registerDefinition(JobFileParser.load(writeSmallJob()), null);
        scenario.defineJob(itemCount, settings + "\n" + FaultScenario.buildItemSteps(itemCount, "get: SITE/held/${n}"))
                .startProcesses(3);
        fixture.awaitMembers(fixture.jobName + "-small", 3);
        return scenario.startRun().getRun().id();
    }

    /** Cancels a run that would not finish within the test, and expects only the items that have succeeded. */
    private void cancelRun(long run) {
        fixture.getClient().cancel(run);
        scenario.getExpectedItems()
                .retainAll(new HashSet<>(fixture.queryRows(
                        "select input ->> 'n' from fanout.tasks where state = 'succeeded' and run_id = " + run)));
    }

    private Path writeSmallJob() {
        return fixture.writeJob(
                fixture.jobName + "-small",
                FanoutTestExtension.buildFetchSteps("small", 6).replace("SITE", smallJobServer.getUrl()));
    }

    @BeforeEach
    void addBlockingRoute() {
        fixture.httpServer.addRoute("/held", request -> {
            responsePermits.acquire();
            return StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}");
        });
    }

    @Test
    void largeBacklogStaysInKafkaAndSecondJobGetsNextFreeThread() {
        long run = startLargeRunWithIdleJob(20_000, "partitions: 24");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getInFlightCount()).isEqualTo(30));

        int bufferCapacity = 10 * Worker.DEFAULT_MAX_POLL_RECORDS;
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(2),
                () -> assertThat(listWorkerReports())
                        .hasSize(3)
                        .allMatch(worker -> worker.running() <= 10 && worker.bufferedCount() <= bufferCapacity));
        assertThat(fixture.measureLag().total().lag()).isEqualTo(20_000);

        int initialBufferedCount = countBufferedTasks();
        long smallRunId = fixture.getClient().start(writeSmallJob());
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(countBufferedTasks()).isEqualTo(initialBufferedCount + 6));
        // Release one response per thread: each thread finishes its current task and no other.
        responsePermits.release(30);
        assertThat(fixture.awaitRun(smallRunId).succeeded()).isEqualTo(6);
        assertThat(fixture.getClient().run(run).succeeded()).isLessThanOrEqualTo(30);

        responsePermits.release(20_000);
        scenario.getInvariantChecker().awaitRunsFinished();
        assertThat(fixture.httpServer.getMaxInFlightCount()).isEqualTo(30);
    }

    private int countBufferedTasks() {
        return listWorkerReports().stream()
                .mapToInt(WorkerRepository.Report::bufferedCount)
                .sum();
    }

    private List<WorkerRepository.Report> listWorkerReports() {
        return fixture.getReportService().listHeartbeats(FanoutTestExtension.TIMEOUT).stream()
                .map(WorkerRepository.Heartbeat::report)
                .toList();
    }

    @Test
    void requestsToUnresponsiveHostReleaseThreadsAtTimeout() {
        // The circuit breaker would free the threads too, and could open before the last worker has started.
        long run = startLargeRunWithIdleJob(20_000, "timeout: 2s\nbackoff: 1h\nmax_downtime: 0s");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getInFlightCount()).isGreaterThanOrEqualTo(30));

        assertThat(fixture.awaitRun(fixture.getClient().start(writeSmallJob())).succeeded())
                .isEqualTo(6);

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.getReportService().findLatestError(run))
                        .get()
                        .asString()
                        .startsWith("timed out after 2s from GET"));
        assertThat(fixture.getClient().run(run).succeeded()).isZero();
        cancelRun(run);
        scenario.expectRetries(scenario.getRun().retries());
    }

    @Test
    void lockedTableAppliesBackpressureOnlyToItsJob() throws SQLException {
        startLargeRunWithIdleJob(2_000, "");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getInFlightCount()).isEqualTo(30));
        Connection lockConnection = fixture.openConnection();
        lockConnection.setAutoCommit(false);
        lockConnection.createStatement().execute("lock table item");
        responsePermits.release(2_000);
        // Each of three workers may start 15 tasks or, if its last transactions were slow, 20.
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getRequests()).hasSizeBetween(45, 60));

        assertThat(fixture.awaitRun(fixture.getClient().start(writeSmallJob())).succeeded())
                .isEqualTo(6);

        // Longer than the lock timeout, so that the writers have to retry.
        FanoutTestExtension.assertContinuously(
                Duration.ofMillis(2_500),
                () -> assertThat(fixture.httpServer.getRequests()).hasSizeBetween(45, 60));
        lockConnection.rollback();
    }

    @Test
    void rateLimitedTasksOccupyNoThread() {
        responsePermits.release();
        long run = startLargeRunWithIdleJob(20_000, "http: {rate: 1/h}");
        fixture.awaitSucceeded(run, 1);

        assertThat(fixture.awaitRun(fixture.getClient().start(writeSmallJob())).succeeded())
                .isEqualTo(6);

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.getReportService().listLiveWorkers())
                        .hasSize(3)
                        .allMatch(worker -> worker.running() == 0 && worker.bufferedCount() > 100));
        assertThat(fixture.httpServer.getRequests()).hasSize(1);
        cancelRun(run);
    }
}
