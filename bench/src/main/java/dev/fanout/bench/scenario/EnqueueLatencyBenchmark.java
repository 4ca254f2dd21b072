package dev.fanout.bench.scenario;

import dev.fanout.api.EnqueueOptions;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Workload;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.Client;
import java.time.Duration;
import java.util.Collections;

/** Measures the time from an {@code enqueue} call to its task's start, without and with a million scheduled tasks. */
final class EnqueueLatencyBenchmark implements BenchmarkScenario {
    private static final int SAMPLE_COUNT = 1_000;
    private static final int ITERATIONS = 3;

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        try (FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "")) {
            Client client = cluster.getClient();
            cluster.defineQueue("latency", "java: start-latency");
            for (int iteration = 0; iteration < 2 * ITERATIONS; iteration++) {
                measureLatency(environment, client);
            }
            // The two conditions alternate, because latency falls for minutes while the JIT compilers work.
            for (int iteration = 0; iteration < ITERATIONS; iteration++) {
                report.addMeasurement("enqueue to start, at 100/s", measureLatency(environment, client));
                client.enqueueAll(
                        "latency",
                        Collections.nCopies(1_000_000, 0),
                        payload -> EnqueueOptions.create().withDelay(Duration.ofDays(1)));
                // Otherwise the load's own autovacuum and checkpoint would run during the measurement.
                environment.executeQuery("vacuum analyze fanout.inbox");
                environment.executeQuery("checkpoint");
                report.addMeasurement("the same, with 1,000,000 scheduled", measureLatency(environment, client));
                environment.executeQuery("truncate fanout.inbox");
            }
        }
    }

    /** The time includes the call and its commit. */
    private static String measureLatency(BenchmarkEnvironment environment, Client client) throws InterruptedException {
        environment.executeQuery("truncate page");
        long startNanos = System.nanoTime();
        for (int i = 0; i < SAMPLE_COUNT; i++) {
            Threads.sleep(Duration.ofMillis(10L * i).minusNanos(System.nanoTime() - startNanos));
            client.enqueue("latency", System.nanoTime());
        }
        while (environment.queryNumber("select count(*) from page") < SAMPLE_COUNT) {
            Thread.sleep(250);
        }
        String query = "select percentile_cont(%s) within group (order by (body ->> 'millis')::float) from page";
        return "median %.1f ms, 99th percentile %.1f ms"
                .formatted(
                        environment.queryNumber(query.formatted("0.5")),
                        environment.queryNumber(query.formatted("0.99")));
    }
}
