package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.BenchmarkRunner;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Results;
import dev.fanout.bench.workload.Workload;
import dev.fanout.cli.output.Terminal;
import java.util.ArrayList;
import java.util.List;

/** Measures the time per task in a large run and with a large database, with a 128 MiB heap. */
final class RunSizeBenchmark implements BenchmarkScenario {
    private static final Workload LARGE_WORKLOAD = Workload.QUICK.withTasks(2_000_000);

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        try (FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "-Xmx128m")) {
            BenchmarkRunner.warmUp(environment, cluster, Workload.QUICK);
            double smallRunMicros = measureMicrosPerTask(environment, cluster, Workload.QUICK, 5);
            double largeRunMicros = measureMicrosPerTask(environment, cluster, LARGE_WORKLOAD, 5);
            double largeStoreMicros = measureMicrosPerTask(environment, cluster, Workload.QUICK, 5);
            report.addMeasurement("200,000 tasks", "%.1f µs each".formatted(smallRunMicros));
            report.addMeasurement(
                    "2,000,000 tasks",
                    "%.1f µs each: %.2f times".formatted(largeRunMicros, largeRunMicros / smallRunMicros));
            report.addMeasurement(
                    "200,000 after 10 million",
                    "%.1f µs each: %.2f times".formatted(largeStoreMicros, largeStoreMicros / smallRunMicros));
            report.addMeasurement(
                    "task table size",
                    "%.0f bytes per task"
                            .formatted(environment.queryNumber(
                                    "select pg_total_relation_size('fanout.task') / sum(total) from fanout.runs")));
        }
    }

    private static double measureMicrosPerTask(
            BenchmarkEnvironment environment, FanoutCluster cluster, Workload workload, int iterations)
            throws Exception {
        List<Double> seconds = new ArrayList<>();
        for (int iteration = 0; iteration < iterations; iteration++) {
            seconds.add(BenchmarkRunner.measureIteration(environment, cluster, workload)
                    .seconds());
        }
        Terminal.printStderr(workload.taskCount() + " tasks: " + seconds);
        return 1e6 * Results.computeMedian(seconds) / workload.taskCount();
    }
}
