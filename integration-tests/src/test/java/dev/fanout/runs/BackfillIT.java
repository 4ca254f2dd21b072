package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.BackfillOptions;
import dev.fanout.api.BackfillSummary;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.Scheduler;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BackfillIT {
    private static final BackfillOptions JANUARY =
            BackfillOptions.between(Instant.parse("2024-01-01T00:00:00Z"), Instant.parse("2024-01-31T23:59:59Z"));

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final Set<String> brokenDays = ConcurrentHashMap.newKeySet();
    private Path file;

    @BeforeEach
    void defineJob() {
        fixture.httpServer.addRoute(
                "/day",
                request ->
                        StubHttpServer.Response.of(brokenDays.contains(request.getLastPathSegment()) ? 404 : 200, ""));
        fixture.writeFile("jobs/regions.csv", "name\nnorth\n");
        file = fixture.writeJob("""
                schedule: "0 3 * * *"
                steps:
                  - {each: region, file: regions.csv}
                  - {each: call, post: 'SITE/day/${run.time | date("dd")}', query: {since: "${run.previous}", region: "${region.name}"}}
                """);
        fixture.getRuntime().createJobRegistry().registerDefinition(JobFileParser.load(file), file);
    }

    private List<String> listRequestedDays() {
        return fixture.httpServer.getRequests().stream()
                .map(StubHttpServer.RecordedRequest::getLastPathSegment)
                .toList();
    }

    private BackfillSummary getBackfill() {
        return fixture.getClient().findBackfill(fixture.jobName).orElseThrow();
    }

    @Test
    void monthIsBackfilledOnceAcrossSchedulerKill() throws IOException {
        fixture.getClient().backfill(fixture.jobName, JANUARY);
        Files.delete(file.resolveSibling("regions.csv"));
        fixture.writeFile("empty/.keep", "");
        CountDownLatch tenthDay = new CountDownLatch(1);
        fixture.httpServer.addRoute("/day/10", request -> {
            tenthDay.await();
            return StubHttpServer.Response.of(200, "");
        });
        fixture.startWorker();
        ChildProcess scheduler = fixture.startProcess("scheduler", "empty", "--port", "0");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(getBackfill().countRuns("succeeded")).isGreaterThan(10));

        scheduler.kill();
        tenthDay.countDown();
        assertThat(getBackfill().hasEnded()).isFalse();
        fixture.closeAfterTest(Scheduler.builder(fixture.getServers()).start());

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(getBackfill().countRuns("succeeded")).isEqualTo(31));
        assertThat(listRequestedDays())
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.rangeClosed(1, 31).mapToObj("%02d"::formatted).toList());
        assertThat(fixture.httpServer.getRequests("/day/02").get(0).getParameter("since"))
                .isEqualTo("2024-01-01T03:00:00Z");
        assertThat(fixture.countRows("fanout.runs")).isEqualTo(31);
    }

    @Test
    void repeatedBackfillCoversOnlyFailedDays() {
        brokenDays.add("02");
        fixture.startWorker();

        ChildProcess.Result result =
                fixture.runCommand("backfill", fixture.jobName, "--from", "2024-01-01", "--to", "2024-01-03");

        assertThat(result.exitCode()).isOne();
        assertThat(result.stdout()).contains("2 succeeded, 1 failed");
        assertThat(fixture.getClient()
                        .previewBackfill(
                                fixture.jobName,
                                BackfillOptions.between(JANUARY.from(), Instant.parse("2024-01-04T03:00:00Z")))
                        .runs())
                .map(run -> run.time().toString())
                .containsExactly("2024-01-02T03:00:00Z", "2024-01-04T03:00:00Z");
        assertThat(fixture.getReportService().getJobSummary(fixture.jobName).lastSuccess())
                .isNull();
    }

    @Test
    void activeBackfillIsJoinedOnlyWithSameRange() {
        BackfillSummary started = fixture.getClient().backfill(fixture.jobName, JANUARY);

        assertThat(started.countRuns("running")).isEqualTo(2);
        assertThat(fixture.getClient().backfill(fixture.jobName, JANUARY)).isEqualTo(started);
        assertThatThrownBy(() -> fixture.getClient()
                        .backfill(fixture.jobName, BackfillOptions.between(JANUARY.from(), Instant.now())))
                .hasMessageContaining("another backfill");
    }

    @Test
    void cancelledBackfillStartsNoFurtherRun() {
        fixture.getClient().backfill(fixture.jobName, JANUARY.withParallelism(3));

        assertThat(fixture.getClient().cancelBackfill(fixture.jobName).countRuns("cancelled"))
                .isEqualTo(31);

        assertThat(fixture.queryRows("select state from fanout.runs"))
                .containsExactly("cancelled", "cancelled", "cancelled");
    }

    @Test
    void commandDetachesAndCancels() {
        fixture.runCommand("backfill", fixture.jobName, "--from", "2024-01-01", "--to", "2024-01-05", "--detach")
                .assertSuccess();
        assertThat(getBackfill().countRuns("running")).isEqualTo(BackfillOptions.DEFAULT_PARALLELISM);

        assertThat(fixture.runCommand("backfill", fixture.jobName, "--cancel")
                        .assertSuccess()
                        .stdout())
                .contains("5 cancelled");
    }

    @Test
    void absurdRangeStartsNothing() {
        fixture.writeJob("schedule: '* * * * * *'\nsteps: [{each: a, java: a}]");

        assertThatThrownBy(() -> fixture.getClient().backfill(fixture.jobName, JANUARY))
                .hasMessageContaining("limit of 10,000 fire times; end it at 2024-01-01T02:46:39Z");

        assertThat(fixture.countRows("fanout.runs")).isZero();
    }
}
