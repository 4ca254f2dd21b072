package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.BenchmarkRunner;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Workload;
import dev.fanout.console.format.ValueFormatter;
import java.util.List;

/** Measures commands end to end through the launcher, after populating the database with a 10-million-task run. */
final class CommandsBenchmark implements BenchmarkScenario {
    static final int STORED_TASK_COUNT = 10_000_000;

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        try (FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "")) {
            BenchmarkRunner.measureIteration(environment, cluster, Workload.QUICK.withTasks(STORED_TASK_COUNT));
            report.addMeasurement("tasks in the database", ValueFormatter.formatCount((long)
                    environment.queryNumber("select sum(total) from fanout.runs")));
            CommandLatencyMeter.measureCommands(environment, report, List.of("--help", "check race.yaml"));
            CommandLatencyMeter.measureReports(environment, report, cluster, cluster.getLastRunId());
        }
    }
}
