package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Job;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.Client;
import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.testsupport.StubHttpServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests outages of a host and of what a handler calls. */
@Tag("slow")
class CircuitBreakerIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private volatile boolean isDown;

    /** {@code statusForId} applies while the site is up. */
    private long startItemRun(String settings, int count, IntUnaryOperator statusForId) {
        fixture.httpServer.addRoute("/item", request -> {
            Thread.sleep(10);
            int id = Integer.parseInt(request.getLastPathSegment());
            return StubHttpServer.Response.of(isDown ? 503 : statusForId.applyAsInt(id), "{\"id\": " + id + "}");
        });
        Path job = fixture.writeJob(
                "attempts: 3\nbackoff: 200ms\n" + settings + "\n" + FanoutTestExtension.buildFetchSteps("item", count));
        fixture.startScheduler();
        fixture.startWorker();
        fixture.startWorker();
        return fixture.getClient().start(job);
    }

    private void awaitOpenCircuit() {
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().restrictions())
                        .map(Restriction::state)
                        .contains(Restriction.State.OPEN));
    }

    @Test
    void outageKillsNoTaskAndIsReported() {
        AtomicInteger requestCount = new AtomicInteger();
        long run = startItemRun("", 3_000, id -> {
            if (requestCount.incrementAndGet() == 300) {
                isDown = true;
            }
            return 200;
        });
        awaitOpenCircuit();
        Threads.sleep(Duration.ofSeconds(2));
        int earlierRequestCount = fixture.httpServer.getRequests().size();
        long startNanos = System.nanoTime();

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().stallCause()).isEqualTo(StallCause.CIRCUIT));

        assertThat(fixture.measureLag().healthReason())
                .contains("127.0.0.1:" + fixture.httpServer.getPort(), "HTTP 503");
        assertThat(fixture.httpServer.getRequests().size() - earlierRequestCount)
                .as("probes")
                .isLessThanOrEqualTo(3
                        + (int) Duration.ofNanos(System.nanoTime() - startNanos).toSeconds() / 20);
        isDown = false;
        assertThat(fixture.awaitRun(run).succeeded()).isEqualTo(3_000);
    }

    @Test
    void runFailsAfterMaxDowntimeAndCanBeRetried() {
        isDown = true;
        long run = startItemRun("max_downtime: 8s", 200, id -> 200);

        RunSummary failed = fixture.awaitRun(run);

        assertThat(failed.error()).contains("has failed for longer than max_downtime (8s)", "HTTP 503");
        assertThat(failed.dead()).isZero();
        isDown = false;
        fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 200));
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.getReportService()
                        .getDefinition(fixture.jobName)
                        .maxDowntime())
                .hasHours(6));
        fixture.getClient().retry(run);
        assertThat(fixture.awaitRun(run).succeeded()).isEqualTo(200);
    }

    @Test
    void probeWhoseRedirectWaitsForRateLimitClosesCircuit() {
        isDown = true;
        fixture.httpServer
                .addDelayedRoute("/moved", 0)
                .addRoute(
                        "/item",
                        request -> StubHttpServer.Response.of(isDown ? 502 : 301, "")
                                .withHeader("Location", "/moved/" + request.getLastPathSegment()));
        fixture.startScheduler();
        fixture.startWorker();
        long run = fixture.getClient()
                .start(fixture.writeJob("http: {rate: 10/s}\n" + FanoutTestExtension.buildFetchSteps("item", 30)));
        awaitOpenCircuit();

        isDown = false;

        assertThat(fixture.awaitRun(run).succeeded()).isEqualTo(30);
    }

    @Test
    void runWhoseLastTasksAlwaysFailEnds() {
        RunSummary run = fixture.awaitRun(startItemRun("", 400, id -> id > 320 ? 500 : 200));

        assertThat(List.of(run.succeeded(), run.dead())).containsExactly(320L, 80L);
    }

    @Test
    void scatteredFailuresNeverRestrictHost() {
        RunSummary run = fixture.awaitRun(startItemRun("", 600, id -> id % 13 == 0 ? 500 : 200));

        assertThat(run.dead()).isEqualTo(46);
        assertThat(fixture.countRows("fanout.circuit where is_restricted")).isZero();
    }

    @Test
    void queueWaitsForHandlerThatTimesOutPastMaxDowntime() {
        isDown = true;
        Client client = fixture.startJob(Job.queue(fixture.jobName, Integer.class)
                .maxDowntime(Duration.ofSeconds(1))
                .handler((number, task) -> {
                    while (isDown) {
                        Thread.sleep(50);
                    }
                })
                .timeout(Duration.ofSeconds(1))
                .attempts(3));
        client.enqueueAll(fixture.jobName, IntStream.range(0, 100).boxed().toList());
        awaitOpenCircuit();
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(5),
                () -> assertThat(fixture.countRows("fanout.tasks where state = 'pending'"))
                        .isEqualTo(100));

        isDown = false;

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.tasks where state = 'succeeded'"))
                        .isEqualTo(100));
    }
}
