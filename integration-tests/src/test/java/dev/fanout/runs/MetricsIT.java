package dev.fanout.runs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests {@code /metrics} and {@code /healthz}. */
class MetricsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final String jobLabel = "{job_name=\"" + fixture.jobName + "\"";

    private ChildProcess startSchedulerWithRun() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.getClient().start(fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 12)));
        return fixture.startProcess("scheduler", "jobs", "--port", "0");
    }

    private static String fetchBody(ChildProcess service, String path) throws IOException {
        return IOUtils.toString(URI.create(service.awaitAddress() + path), UTF_8);
    }

    private static void awaitMetrics(ChildProcess service, String... expectedLines) {
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fetchBody(service, "/metrics")).contains(expectedLines));
    }

    @Test
    void schedulerReportsBacklogAndLoadErrors() {
        fixture.writeFile("jobs/broken.yaml", "steps:");

        ChildProcess scheduler = startSchedulerWithRun();

        awaitMetrics(
                scheduler,
                "fanout_pending_tasks" + jobLabel + "} 12.0",
                "fanout_lag" + jobLabel + ",partition=\"5\"} 2.0",
                "fanout_verdict" + jobLabel + ",verdict=\"no workers\"} 1.0",
                "fanout_load_error{job_name=\"broken.yaml\"} 1.0");
        scheduler.stop().assertSuccess();
    }

    @Test
    void healthyWorkerReportsItsAttempts() throws IOException {
        fixture.httpServer.addDelayedRoute("/item", 0);
        ChildProcess worker = fixture.startProcess("worker", "--port", "0");

        fixture.awaitRun(fixture.getClient().start(fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 12))));

        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fetchBody(worker, "/metrics"))
                .containsPattern("fanout_worker_attempts_total\\{outcome=\"succeeded\".*} 12.0"));
        assertThat(fetchBody(worker, "/healthz")).isEqualTo("ok\n");
    }

    @Test
    void healthySchedulerHasEveryMetricOfTheAlertRules() throws IOException {
        ChildProcess scheduler = startSchedulerWithRun();
        fixture.startWorker();
        String rules = Files.readString(FanoutTestExtension.REPOSITORY_ROOT.resolve("deploy/alerts.yml"));

        awaitMetrics(scheduler, "fanout_last_success_timestamp_seconds" + jobLabel);

        String metrics = fetchBody(scheduler, "/metrics");
        assertThat(Pattern.compile("fanout_\\w+").matcher(rules).results().map(MatchResult::group))
                .isNotEmpty()
                .allMatch(name -> metrics.contains("\n" + name + "{"));
        assertThat(fetchBody(scheduler, "/healthz")).isEqualTo("ok\n");
    }
}
