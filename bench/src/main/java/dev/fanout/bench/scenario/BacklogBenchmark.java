package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.console.format.ValueFormatter;

/** Measures report commands and console pages with 10 million pending tasks and no worker. */
final class BacklogBenchmark implements BenchmarkScenario {
    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        try (FanoutCluster cluster = new FanoutCluster(environment, 0, "")) {
            long runId = cluster.getClient()
                    .start(cluster.writeJobFile("race", CommandsBenchmark.STORED_TASK_COUNT, "java: race", ""));
            while (!cluster.hasSucceeded(runId)
                    && (cluster.getClient().run(runId).pending() == 0
                            || environment.queryNumber("select count(*) from fanout.outbox where topic_id is null")
                                    > 0)) {
                Thread.sleep(500);
            }
            report.addMeasurement(
                    "pending tasks",
                    ValueFormatter.formatCount(cluster.getClient().run(runId).pending()));
            CommandLatencyMeter.measureReports(environment, report, cluster, runId);
            CommandLatencyMeter.runToCompletion(environment.buildFanoutCommand("cancel", String.valueOf(runId)));
        }
    }
}
