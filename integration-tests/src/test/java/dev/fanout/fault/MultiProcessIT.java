package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.producer.internal.lag.JobHealth;
import dev.fanout.testsupport.StubHttpServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** Fast multi-process tests: crash and graceful stop, load balancing, invalid rows, and per-host limits. */
@Isolated("under CPU contention, evenly spaced requests reach the server in bursts")
class MultiProcessIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;

    /** Each generation after the first is caused by either a failed attempt or a reassignment. */
    private List<String> queryDistinctReassignmentCounts() {
        return fixture.queryRows("select distinct generation - attempts from fanout.task order by 1");
    }

    @Test
    void killedWorkerThenGracefulStopStayWithinOneCrashOfDuplicates() {
        scenario.defineItemJob(1_200, 100).startProcesses(3).startRun().awaitSucceededTasks(200);
        scenario.workers.get(0).kill();
        scenario.awaitSucceededTasks(400).workers.get(1).stop().assertSuccess();
        scenario.allowCrashes(1);
        scenario.setResponseDelayMillis(25);
    }

    @Test
    void slowWorkerReassignsTasksOnceWithoutDuplicates() {
        scenario.setResponseDelayMillis(0, 1_000);
        scenario.defineItemJob(900, 50)
                .startProcesses(3)
                .startRun()
                .getInvariantChecker()
                .awaitRunsFinished();

        assertThat(scenario.getWorkerRequests(0))
                .as("slow worker's requests, of 300 assigned tasks")
                .hasSizeLessThan(150);
        assertThat(queryDistinctReassignmentCounts()).containsExactly("0", "1");
    }

    @Test
    void rejectedRowFailsOnlyItsTaskAndSharedKeysNeverDeadlock() {
        fixture.queryRows(
                "create table score (id integer primary key, points integer check (points >= 0), tag varchar(3))");
        fixture.httpServer.addRoute("/scores", request -> {
            int n = Integer.parseInt(request.getLastPathSegment());
            List<Integer> ids = new ArrayList<>(IntStream.range(0, 50).boxed().toList());
            Collections.shuffle(ids, new Random(n));
            String points = n == 100 ? "-1" : n == 200 ? "'many'" : "1";
            return StubHttpServer.Response.ofJson("{'id': %d, 'scores': %s}"
                    .formatted(
                            n,
                            ids.stream()
                                    .map(id -> "{'id': %d, 'points': %s, 'tag': '%s'}"
                                            .formatted(id, points, n == 300 ? "long" : "ok"))
                                    .toList()));
        });
        scenario.defineJob(600, FaultScenario.buildItemSteps(600, "get: SITE/scores/${n}") + """
                  - each: score
                    list: $item.scores[]
                    fields: {id: .id, points: .points, tag: .tag}
                    save: {table: score, key: id}
                """);
        scenario.getExpectedItems().removeAll(Set.of("100", "200", "300"));
        scenario.startProcesses(3).startRun().getInvariantChecker().awaitRunsFinished();

        assertThat(fixture.listDeadTaskErrors(scenario.getRun()))
                .satisfiesExactly(
                        error -> assertThat(error).contains("check constraint"),
                        error -> assertThat(error).contains("\"many\" to score.points (integer)"),
                        error -> assertThat(error).contains("too long"));
        assertThat(fixture.countRows("score where points = 1 and tag = 'ok'")).isEqualTo(50);
        assertThat(fixture.queryRows("select deadlocks from pg_stat_database where datname = current_database()"))
                .containsExactly("0");
    }

    @Test
    void rateLimitAppliesAcrossWorkersAndCrashWithoutReassignment() {
        scenario.defineItemJob(240, 20, "http: {rate: 100/4s}")
                .startProcesses(3)
                .startRun()
                .awaitSucceededTasks(40);
        scenario.workers.get(0).kill();
        scenario.allowCrashes(1);
        scenario.getInvariantChecker().awaitRunsFinished();

        assertThat(StubHttpServer.findMaxRequestsPerWindow(fixture.httpServer.getRequests(), Duration.ofSeconds(4)))
                .isLessThanOrEqualTo(100);
        assertThat(queryDistinctReassignmentCounts()).containsExactly("0");
    }

    @Test
    void concurrencyLimitAppliesAcrossWorkersAndCrashReleasesPermits() {
        scenario.defineItemJob(120, 100, "http: {concurrency: 4}")
                .startProcesses(3)
                .startRun()
                .awaitSucceededTasks(12);
        List<StubHttpServer.RecordedRequest> requests = fixture.httpServer.getRequests();
        scenario.workers
                .get(Integer.parseInt(
                        requests.get(requests.size() - 1).getHeader("X-Who").substring(1)))
                .kill();
        scenario.allowCrashes(1);
        scenario.getInvariantChecker().awaitRunsFinished();

        assertThat(fixture.httpServer.getMaxInFlightCount()).isEqualTo(4);
    }

    @Test
    void pauseAndCancelStopNewRequestsWithinTwoSeconds() {
        scenario.defineItemJob(5_000, 100).startProcesses(2).startRun().awaitSucceededTasks(20);
        assertNoRequestStartsAfter("pause", fixture.jobName);
        assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.PAUSED);
        long succeededCount = scenario.getRun().succeeded();

        fixture.runCommand("resume", fixture.jobName).assertSuccess();
        scenario.awaitSucceededTasks(succeededCount + 20);
        assertNoRequestStartsAfter("cancel", String.valueOf(scenario.getRun().id()));

        scenario.getExpectedItems()
                .retainAll(new HashSet<>(
                        fixture.queryRows("select input ->> 'n' from fanout.tasks where state = 'succeeded'")));
    }

    private void assertNoRequestStartsAfter(String... command) {
        fixture.runCommand(command).assertSuccess();
        long deadline = System.nanoTime() + Duration.ofSeconds(2).toNanos();
        FanoutTestExtension.assertContinuously(
                Duration.ofMillis(2_500),
                () -> assertThat(fixture.httpServer.getRequests())
                        .allMatch(request -> request.arrivalNanos() < deadline));
    }
}
