package dev.fanout.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.internal.lag.JobHealth;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.testsupport.StubHttpServer;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.commons.io.IOUtils;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests that each kind of stall is reported with its cause within a minute, although the job's timeout is an hour. */
@Tag("slow")
class StallIT {
    private static final String SETTINGS = "timeout: 1h\n";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private ChildProcess scheduler;

    @BeforeEach
    void startScheduler() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.writeFile("jobs/.keep", "");
        scheduler = fixture.startProcess("scheduler", "jobs", "--port", "0");
    }

    private void startFetchRun(String settings, String path) {
        fixture.startProcess("worker").awaitLog("is up");
        fixture.getClient()
                .start(fixture.writeJob(SETTINGS + settings + FanoutTestExtension.buildFetchSteps(path, 100)));
    }

    private void awaitStall(String cause, String reason) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(() -> {
                    JobLag lag = fixture.measureLag();
                    assertThat(lag.stallCause()).isNotNull();
                    assertThat(lag.healthReason()).contains(reason);
                });
        assertThat(fixture.runCommand("lag").stdout())
                .containsPattern("stalled|no workers")
                .contains(reason);
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(
                        IOUtils.toString(URI.create(scheduler.awaitAddress() + "/metrics"), UTF_8))
                .contains("fanout_stall{cause=\"" + cause + "\",job_name=\"" + fixture.jobName + "\"} 1"));
    }

    @Test
    void lockedRowsAreReported() throws SQLException {
        fixture.queryRows("create table item (id integer primary key)");
        Connection connection = fixture.openConnection();
        connection.setAutoCommit(false);
        connection.createStatement().execute("insert into item select generate_series(1, 100)");

        startFetchRun("", "item");

        awaitStall("store", "lock timeout");
    }

    @Test
    void blockedHostIsReported() {
        fixture.httpServer.addRoute(
                "/busy", request -> StubHttpServer.Response.of(429, "").withHeader("Retry-After", "3600"));

        startFetchRun("", "busy");

        awaitStall("host", "127.0.0.1:" + fixture.httpServer.getPort());
    }

    @Test
    void missingHandlerIsNamed() {
        fixture.getClient().start(fixture.writeJob(SETTINGS + "steps: [{each: call, java: removed}]"));

        startFetchRun("", "item");

        awaitStall("handler", "handler removed");
    }

    @Test
    void threadsTakenByOtherJobAreReported() {
        fixture.httpServer.addDelayedRoute("/slow", 600_000);
        fixture.getClient()
                .start(fixture.writeJob(
                        fixture.jobName + "-slow", SETTINGS + FanoutTestExtension.buildFetchSteps("slow", 20)));
        fixture.startProcess("worker");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getInFlightCount()).isEqualTo(10));

        fixture.getClient().start(fixture.writeJob(SETTINGS + FanoutTestExtension.buildFetchSteps("item", 100)));

        awaitStall("threads", "other jobs");
        assertThat(fixture.getRuntime()
                        .createLagCalculator()
                        .measureLag(fixture.jobName + "-slow")
                        .health())
                .as("the health of the job whose tasks are running")
                .isEqualTo(JobHealth.DRAINING);
    }

    @Test
    void configuredRateIsNotAStall() {
        startFetchRun("http: {rate: 1/h}\n", "item");
        fixture.awaitSucceeded(1, 1);

        FanoutTestExtension.assertContinuously(Duration.ofSeconds(40), () -> {
            assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.DRAINING);
            Threads.sleep(Duration.ofSeconds(1));
        });
    }
}
