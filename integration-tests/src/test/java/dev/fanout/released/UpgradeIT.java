package dev.fanout.released;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.cli.Main;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Upgrades from the released version in mid-run. {@code .ci/upgrade} builds that version, and names its launcher. */
@Tag("upgrade")
class UpgradeIT {
    private static final int ITEM_COUNT = 600;
    private static final String STORED_STATE_QUERY = """
        select (select string_agg(r::text, ' ' order by id) from fanout.runs r), (select count(*) from item),
               (select string_agg(t::text, ' ' order by id) from fanout.tasks t)
        """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final Semaphore responsePermits = new Semaphore(Integer.MAX_VALUE);
    private String jobFile;

    @BeforeEach
    void prepareEmptyDatabase() {
        fixture.queryRows("drop schema fanout cascade");
        fixture.httpServer.addRoute("/item", request -> {
            Thread.sleep(200);
            responsePermits.acquire();
            return StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}");
        });
        jobFile = fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", ITEM_COUNT))
                .toString();
    }

    private static List<String> buildReleasedCommand(String... arguments) {
        return Stream.concat(Stream.of(System.getProperty("released.launcher")), Stream.of(arguments))
                .toList();
    }

    /** Starts a scheduler and a worker of the released version, and returns once they are in the middle of run 1. */
    private List<ChildProcess> startReleasedCluster() {
        fixture.startProcess(buildReleasedCommand("run", "--detach", jobFile))
                .awaitExit()
                .assertSuccess();
        List<ChildProcess> processes = List.of(
                fixture.startProcess(buildReleasedCommand("scheduler", "jobs", "--port", "0")),
                fixture.startProcess(buildReleasedCommand("worker")));
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.countRows("fanout.runs where succeeded > 50"))
                .isOne());
        return processes;
    }

    @Test
    void clusterFinishesWithoutRepeatsAndReplaysOldMessages() {
        startReleasedCluster().forEach(process -> process.stop().assertSuccess());
        assertThat(fixture.countRows("item")).isLessThan(ITEM_COUNT);

        fixture.startProcess("worker", "--threads", "50");
        fixture.runCommand("wait", "1").assertSuccess();

        assertThat(fixture.countRows("item")).isEqualTo(ITEM_COUNT);
        assertThat(fixture.httpServer.countDuplicateRequests()).isZero();
        fixture.runCommand("replay", fixture.jobName, "--from-offset", "0").assertSuccess();
        assertThat(fixture.httpServer.countDuplicateRequests()).isEqualTo(ITEM_COUNT);
    }

    @Test
    void releasedProcessesStoreNothingAfterMigration() {
        List<ChildProcess> releasedProcesses = startReleasedCluster();
        int permitCount = responsePermits.drainPermits();

        // This migrates the database, and leaves the released scheduler a run to plan.
        fixture.runCommand("run", "--detach", jobFile).assertSuccess();

        responsePermits.release(permitCount);
        List<String> storedState = fixture.queryRows(STORED_STATE_QUERY);
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(5),
                () -> assertThat(fixture.queryRows(STORED_STATE_QUERY)).isEqualTo(storedState));
        assertThat(fixture.queryRows("select state, error is null, planned_at is null from fanout.runs order by id"))
                .containsExactly("running|true|false", "running|true|true");

        releasedProcesses.forEach(ChildProcess::kill);
        fixture.startProcess("worker", "--threads", "50");
        Stream.of("1", "2").forEach(run -> fixture.runCommand("wait", run).assertSuccess());
        assertThat(fixture.queryRows("select distinct total, succeeded from fanout.runs"))
                .containsExactly(ITEM_COUNT + "|" + ITEM_COUNT);
    }

    @Test
    void dataDirectoryFinishesWithoutRepeatsAndReplaysOldMessages() {
        ChildProcess releasedRun = startOnEmbeddedServers(buildReleasedCommand("run", jobFile));
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getRequestTargets()).hasSizeGreaterThan(50));
        releasedRun.stop();
        assertThat(fixture.httpServer.getRequestTargets()).hasSizeLessThan(ITEM_COUNT);

        runOnEmbeddedServers("wait", "1", "--threads", "50");

        assertThat(runOnEmbeddedServers("sql", "--format", "csv", "select count(*) from item")
                        .lines())
                .containsExactly("count", String.valueOf(ITEM_COUNT));
        assertThat(fixture.httpServer.countDuplicateRequests()).isZero();
        runOnEmbeddedServers("replay", fixture.jobName, "--from-offset", "0", "--threads", "50");
        assertThat(fixture.httpServer.countDuplicateRequests()).isEqualTo(ITEM_COUNT);
    }

    private ChildProcess startOnEmbeddedServers(List<String> command) {
        ChildProcess process = new ChildProcess(command, fixture.getDirectory(), Map.of());
        fixture.closeAfterTest(process::stop);
        return process;
    }

    private String runOnEmbeddedServers(String... arguments) {
        return startOnEmbeddedServers(ChildProcess.buildJavaCommand(Main.class.getName(), arguments))
                .awaitExit()
                .assertSuccess()
                .stdout();
    }
}
