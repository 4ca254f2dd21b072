package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Results;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;

/** Measures commands and console pages end to end. Each result is the median of five iterations. */
final class CommandLatencyMeter {
    static final int ITERATIONS = 5;

    interface TimedAction {
        void run(int iteration) throws Exception;
    }

    private CommandLatencyMeter() {}

    static void measureCommands(
            BenchmarkEnvironment environment, BenchmarkScenario.Report report, List<String> commands) throws Exception {
        for (String command : commands) {
            report.addMeasurement(
                    "fanout " + command,
                    "%.2f s"
                            .formatted(measureMedianSeconds(iteration ->
                                    runToCompletion(environment.buildFanoutCommand(command.split(" ", -1))))));
        }
    }

    /** Measures the report commands and console pages for a run of the job named "race". */
    static void measureReports(
            BenchmarkEnvironment environment, BenchmarkScenario.Report report, FanoutCluster cluster, long runId)
            throws Exception {
        measureCommands(
                environment,
                report,
                List.of("jobs", "runs", "tasks " + runId, "tasks " + runId + " --state dead", "lag"));
        HttpClient http = HttpClient.newHttpClient();
        for (String path :
                List.of("/", "/jobs/race", "/runs", "/runs/" + runId, "/runs/" + runId + "?state=dead", "/workers")) {
            report.addMeasurement("the page " + path, "%.2f s".formatted(measureMedianSeconds(iteration -> {
                        if (http.send(cluster.buildPageRequest(path), HttpResponse.BodyHandlers.discarding())
                                        .statusCode()
                                != 200) {
                            throw new IOException(path + " failed");
                        }
                    })));
        }
    }

    static void runToCompletion(ProcessBuilder command) throws IOException, InterruptedException {
        Process process = command.redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        if (process.waitFor() != 0) {
            throw new IOException(command.command() + " failed");
        }
    }

    static double measureMedianSeconds(TimedAction action) throws Exception {
        List<Double> seconds = new ArrayList<>();
        for (int iteration = 0; iteration < ITERATIONS; iteration++) {
            long startNanos = System.nanoTime();
            action.run(iteration);
            seconds.add((double) (System.nanoTime() - startNanos) / 1e9);
        }
        return Results.computeMedian(seconds);
    }
}
