package dev.fanout.bench.scenario;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.RunSummary;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Nginx;
import dev.fanout.bench.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Measures how closely a job without a {@code rate} follows nginx's {@code limit_req}. */
final class AdaptiveRateBenchmark implements BenchmarkScenario {
    private static final int TASK_COUNT = 180 * Nginx.LIMITED_PER_SECOND;

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        Path accessLog = environment.getDirectory().resolve("limited.log");
        try (Nginx nginx = new Nginx(environment);
                FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "")) {
            cluster.awaitRun(cluster.getClient()
                    .start(cluster.writeJobFile("limited", 5_000, "get: " + nginx.getBaseUrl() + "${n}", "")));
            for (String mode : List.of("burst", "strict")) {
                environment.executeQuery("delete from fanout.circuit");
                int earlierCount = Files.readAllLines(accessLog).size();
                RunSummary run = cluster.awaitRun(cluster.getClient()
                        .start(cluster.writeJobFile(
                                "limited", TASK_COUNT, "get: " + nginx.getLimitedUrl(mode) + "${n}", "")));
                int requestCount = Files.readAllLines(accessLog).size() - earlierCount;
                double seconds = (double) Duration.between(run.startedAt(), requireNonNull(run.finishedAt()))
                                .toMillis()
                        / 1_000;
                report.addMeasurement(
                        "limit_req, " + mode,
                        "%.1f%% of the limit used; %.1f%% of the requests rejected"
                                .formatted(
                                        100 * TASK_COUNT / seconds / Nginx.LIMITED_PER_SECOND,
                                        100.0 * (requestCount - TASK_COUNT) / requestCount));
            }
        }
    }
}
