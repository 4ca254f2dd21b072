package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.BenchmarkRunner;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Results;
import dev.fanout.bench.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Measures the CPU usage of a mostly idle worker. */
final class IdleCpuBenchmark implements BenchmarkScenario {
    /** Long enough for the JIT compiler to compile the hot paths. */
    private static final Duration WARM_UP_DURATION = Duration.ofSeconds(25);

    private static final Duration SAMPLE_DURATION = Duration.ofSeconds(5);
    private static final int SAMPLE_COUNT = 5;
    private static final int IDLE_JOB_COUNT = 50;

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        try (FanoutCluster cluster = new FanoutCluster(environment, 1, "")) {
            Process worker = cluster.getWorkers().get(0);
            BenchmarkRunner.measureIteration(environment, cluster, Workload.QUICK);
            report.addMeasurement("idle", measureCpuUsage(worker));

            Workload longTaskWorkload = Workload.findByName("founding").orElseThrow();
            environment.getWorkloadState().setWorkload(longTaskWorkload);
            cluster.prepareWorkload(longTaskWorkload);
            cluster.submitTasks(longTaskWorkload);
            report.addMeasurement("saturated with 5 s tasks", measureCpuUsage(worker));
            cluster.getClient().cancel(cluster.getLastRunId());

            environment.getWorkloadState().setWorkload(Workload.QUICK);
            long lastRunId = 0;
            for (int job = 1; job < IDLE_JOB_COUNT; job++) {
                lastRunId = cluster.getClient().start(cluster.writeJobFile("idle-" + job, 1, "java: race", ""));
            }
            cluster.awaitRun(lastRunId);
            report.addMeasurement("with " + IDLE_JOB_COUNT + " idle jobs", measureCpuUsage(worker));
        }
    }

    private static String measureCpuUsage(Process process) throws InterruptedException {
        Thread.sleep(WARM_UP_DURATION.toMillis());
        List<Double> cpuPercentages = new ArrayList<>();
        for (int sample = 0; sample < SAMPLE_COUNT; sample++) {
            Duration cpuTimeBefore = process.info().totalCpuDuration().orElseThrow();
            Thread.sleep(SAMPLE_DURATION.toMillis());
            cpuPercentages.add(100.0
                    * (double) process.info()
                            .totalCpuDuration()
                            .orElseThrow()
                            .minus(cpuTimeBefore)
                            .toMillis()
                    / (double) SAMPLE_DURATION.toMillis());
        }
        return "%.1f%% of a core".formatted(Results.computeMedian(cpuPercentages));
    }
}
