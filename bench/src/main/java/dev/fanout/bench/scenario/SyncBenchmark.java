package dev.fanout.bench.scenario;

import dev.fanout.api.RunSummary;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.BenchmarkRunner;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Results;
import dev.fanout.bench.workload.Workload;
import dev.fanout.cli.output.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Measures what {@code missing} and {@code publish} add to {@code quick}, and a rerun that changes nothing. */
final class SyncBenchmark implements BenchmarkScenario {
    private static final int TASK_COUNT = 100_000;
    private static final int ITERATIONS = 5;
    private static final List<String> SAVE_KEYS = List.of("", "missing: delete", "publish: pages");

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        Map<String, List<Double>> ratiosByLabel = new LinkedHashMap<>();
        try (FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "")) {
            BenchmarkRunner.warmUp(environment, cluster, Workload.QUICK);
            for (int iteration = 0; iteration < ITERATIONS; iteration++) {
                Map<String, Double> secondsByLabel = new LinkedHashMap<>();
                for (String keys : SAVE_KEYS) {
                    environment.executeQuery("truncate page, fanout.saved_key");
                    secondsByLabel.put("first run " + keys, measureRun(environment, cluster, keys));
                    secondsByLabel.put("unchanged rerun " + keys, measureRun(environment, cluster, keys));
                }
                Terminal.printStderr("iteration: " + secondsByLabel);
                double plainSeconds = secondsByLabel.values().iterator().next();
                secondsByLabel.forEach((label, seconds) -> ratiosByLabel
                        .computeIfAbsent(label, unused -> new ArrayList<>())
                        .add(seconds / plainSeconds));
            }
        }
        ratiosByLabel.forEach((label, ratios) ->
                report.addMeasurement(label, "%.2f × the first run".formatted(Results.computeMedian(ratios))));
    }

    /** Returns the seconds until the run has ended and its changes are published. */
    private static double measureRun(BenchmarkEnvironment environment, FanoutCluster cluster, String saveKeys)
            throws IOException, InterruptedException {
        Path file = cluster.writeJobFile("race", TASK_COUNT, "java: race", "");
        Files.writeString(file, Files.readString(file).replace("jsonb}}", "jsonb}, " + saveKeys + "}"));
        RunSummary run = cluster.awaitRun(cluster.getClient().start(file));
        while (environment.queryNumber("select count(*) from fanout.change_batch") > 0) {
            Thread.sleep(250);
        }
        return environment.queryNumber(
                "select extract(epoch from greatest(finished_at, (select max(published_at) from fanout.change_feed)) - started_at) from fanout.runs where id = "
                        + run.id());
    }
}
