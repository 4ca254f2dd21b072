package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import java.util.List;
import java.util.Locale;

/** A measurement that has its own procedure and report. */
public interface BenchmarkScenario {
    /** The available scenarios. */
    enum Name {
        ENQUEUE_LATENCY(new EnqueueLatencyBenchmark()),
        TRANSACTION(new CallerTransactionBenchmark()),
        SYNC(new SyncBenchmark()),
        ADAPTIVE(new AdaptiveRateBenchmark()),
        LIMITS(new RateLimitBenchmark()),
        SIZE(new RunSizeBenchmark()),
        REST(new IdleCpuBenchmark()),
        LATENCY(new LatencyBenchmark()),
        COMMANDS(new CommandsBenchmark()),
        BACKLOG(new BacklogBenchmark()),
        COLD(new ColdStartBenchmark());

        @SuppressWarnings("ImmutableEnumChecker") // Scenarios are stateless.
        private final BenchmarkScenario scenario;

        Name(BenchmarkScenario scenario) {
            this.scenario = scenario;
        }
    }

    /** Receives a scenario's measurements. */
    interface Report {
        void addMeasurement(String label, String value);
    }

    void measure(BenchmarkEnvironment environment, Report report) throws Exception;

    /** Runs each scenario on dedicated servers, to isolate it from the jobs and tasks of the others. */
    static void runAll(List<Name> names) throws Exception {
        for (Name name : names) {
            try (BenchmarkEnvironment environment = new BenchmarkEnvironment();
                    Table table = Table.of(name.name().toLowerCase(Locale.ROOT), "value")) {
                name.scenario.measure(environment, (label, value) -> {
                    Terminal.printStderr(label + ": " + value);
                    table.addRow(label, value);
                });
            } finally {
                Terminal.OUT.flush();
            }
        }
    }
}
