package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests jobs that share a host, and hosts that share a job. */
@Tag("slow")
class HostIsolationIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private long startRun(String path, String limit, int taskCount) {
        return fixture.getClient()
                .start(fixture.writeJob(
                        fixture.jobName + "-" + path,
                        "http: {" + limit + "}\n" + FanoutTestExtension.buildFetchSteps(path, taskCount)));
    }

    /** Starts a job that does not finish within the test, and waits until it uses the host. */
    private void startGreedyRun(String limit) {
        fixture.startScheduler();
        fixture.startWorker();
        fixture.startWorker();
        startRun("greedy", limit, 20_000);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getRequests("/greedy")).isNotEmpty());
    }

    @Test
    void jobsTakeTurnsWithinLargestConcurrency() {
        AtomicInteger smallInFlightCount = new AtomicInteger();
        fixture.httpServer.addDelayedRoute("/greedy", 100).addRoute("/small", request -> {
            int inFlightCount = smallInFlightCount.incrementAndGet();
            Thread.sleep(100);
            smallInFlightCount.decrementAndGet();
            return inFlightCount == 1
                    ? StubHttpServer.Response.ofJson("{'id': 1}")
                    : StubHttpServer.Response.of(400, "concurrent request");
        });
        startGreedyRun("concurrency: 4");

        RunSummary small = fixture.awaitRun(startRun("small", "concurrency: 1", 40));

        assertThat(small.succeeded()).isEqualTo(40);
        assertThat(fixture.httpServer.getMaxInFlightCount()).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({"6/m, 20/s, 200", "20/s, 1/s, 10", "5/s, 5/s, 20"})
    void jobsTakeTurnsWithinTheirRates(String greedyRate, String smallRate, int taskCount) {
        fixture.httpServer.addDelayedRoute("/greedy", 0).addDelayedRoute("/small", 0);
        startGreedyRun("rate: " + greedyRate);

        RunSummary small = fixture.awaitRun(startRun("small", "rate: " + smallRate, taskCount));

        assertThat(small.succeeded()).isEqualTo(taskCount);
        assertThat(fixture.httpServer.getRequests("/greedy")).hasSizeGreaterThan(1);
    }

    /** The first 2,000 tasks go to the test's host, and the last 20 to another. A worker's buffer holds 100. */
    @ParameterizedTest
    @CsvSource({"429, 1000/s", "200, 2/s"})
    void hostWithLongWaitLeavesBufferSpaceForOtherHost(int status, String rate) {
        StubHttpServer otherServer = fixture.closeAfterTest(new StubHttpServer().addDelayedRoute("/item", 0));
        fixture.httpServer.addRoute(
                "/item", request -> StubHttpServer.Response.of(status, "{}").withHeader("Retry-After", "3600"));
        fixture.startProcess("up", "--port", "0", "--max-poll-records", "10");

        long run = fixture.getClient().start(fixture.writeJob("""
                http: {rate: %s}
                steps:
                  - {each: n, range: {from: 1, to: 2020}}
                  - {each: url, list: '(if $n <= 2000 then "SITE" else "%s" end) + "/item/" + ($n | tostring)'}
                  - {each: item, post: "${url}"}
                """.formatted(rate, otherServer.getUrl())));

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(otherServer.getRequests()).hasSize(20));
        assertThat(fixture.getClient().run(run)).matches(summary -> summary.dead() == 0 && summary.retries() <= 20);
    }
}
