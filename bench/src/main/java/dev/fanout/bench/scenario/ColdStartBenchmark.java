package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Results;
import dev.fanout.embedded.EmbeddedCluster;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Compares a one-task run in a new data directory with the first startup of the embedded servers alone. */
final class ColdStartBenchmark implements BenchmarkScenario {
    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        Files.writeString(
                environment.getDirectory().resolve("cold.yaml"),
                "name: cold\nsteps: [{each: n, list: [1]}, {each: stop, java: race, save: {table: page, key: id, columns: {id: bigint}}}]");
        List<Double> startupSeconds = new ArrayList<>();
        for (int iteration = 0; iteration < CommandLatencyMeter.ITERATIONS; iteration++) {
            long startNanos = System.nanoTime();
            try (EmbeddedCluster cluster =
                    EmbeddedCluster.attach(environment.getDirectory().resolve("bare-" + iteration), true)) {
                startupSeconds.add((double) (System.nanoTime() - startNanos) / 1e9);
            }
        }
        double runSeconds = CommandLatencyMeter.measureMedianSeconds(iteration -> {
            ProcessBuilder command = environment.buildFanoutCommand(
                    "run", "cold.yaml", "--home", "cold-" + iteration, "--handlers", FanoutCluster.getHandlerJarPath());
            command.environment().keySet().removeAll(Set.of("FANOUT_KAFKA", "FANOUT_KAFKA_CONFIG", "FANOUT_DB"));
            CommandLatencyMeter.runToCompletion(command);
        });
        report.addMeasurement(
                "first startup of the servers", "%.2f s".formatted(Results.computeMedian(startupSeconds)));
        report.addMeasurement(
                "fanout run, in a new data directory",
                "%.2f s: %.2f times".formatted(runSeconds, runSeconds / Results.computeMedian(startupSeconds)));
    }
}
