package dev.fanout.bench;

import dev.fanout.bench.scenario.BenchmarkScenario;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.BenchmarkRunner;
import dev.fanout.bench.workload.Results;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs workloads on Fanout and the baselines, and scenarios, and prints medians and ratios. */
@Command(name = "bench/run", mixinStandardHelpOptions = true, sortOptions = false)
public final class Bench implements Callable<Integer> {
    @Parameters(
            paramLabel = "NAME",
            arity = "1..*",
            description = {
                "Workloads: quick, fetch, fresh-quick, fresh-fetch, enqueue, enqueue-async, enqueue-all, keys, fan-in, wide-fan-in, steady, tail, uneven, crash, founding.",
                "Scenarios: enqueue-latency, transaction, sync, adaptive, limits, size, rest, latency, commands, backlog, cold."
            })
    private List<String> names;

    @Option(names = "--on", split = ",", paramLabel = "SYSTEM", description = "${COMPLETION-CANDIDATES}. Default: all")
    private List<SystemUnderTest.Name> systems = List.of(SystemUnderTest.Name.values());

    @Option(names = "--rounds", description = "Iterations per workload. Default: 3")
    private int iterations = 3;

    @Option(names = "--peer-rounds", description = "Iterations for baselines, if the tasks wait. Default: 1")
    private int baselineIterations = 1;

    @Option(names = "--workers", description = "Worker processes. Default: 3")
    private int workerCount = Workload.DEFAULT_WORKER_COUNT;

    @Option(names = "--tasks", description = "Overrides the workload's task count.")
    private @Nullable Integer taskCount;

    @Option(names = "--millis", description = "Overrides the workload's task duration.")
    private @Nullable Integer taskMillis;

    @Option(names = "--row-bytes", description = "Random text to add to each row. Default: 0")
    private int rowBytes;

    @Option(names = "--chart", description = "Output SVG file for a chart of the median durations.")
    private @Nullable Path chartFile;

    private Bench() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .registerConverter(SystemUnderTest.Name.class, name -> SystemUnderTest.Name.valueOf(toEnumName(name)))
                .execute(arguments));
    }

    private static String toEnumName(String name) {
        return name.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    @Override
    public Integer call() throws Exception {
        List<Workload> workloads = new ArrayList<>();
        List<BenchmarkScenario.Name> scenarios = new ArrayList<>();
        for (String name : names) {
            Workload.findByName(name)
                    .map(this::applyOverrides)
                    .ifPresentOrElse(
                            workloads::add, () -> scenarios.add(BenchmarkScenario.Name.valueOf(toEnumName(name))));
        }
        if (!workloads.isEmpty()) {
            runWorkloads(workloads);
        }
        BenchmarkScenario.runAll(scenarios);
        return 0;
    }

    private void runWorkloads(List<Workload> workloads) throws Exception {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment()) {
            Results results = new Results();
            for (SystemUnderTest.Name system : systems) {
                try (BenchmarkRunner runner = new BenchmarkRunner(environment, system)) {
                    for (Workload workload :
                            workloads.stream().filter(system::supportsWorkload).toList()) {
                        int iterationCount = system == SystemUnderTest.Name.FANOUT || workload.taskMillis() == 0
                                ? iterations
                                : baselineIterations;
                        for (int iteration = 0; iteration < iterationCount; iteration++) {
                            results.addResult(workload, system, runner.run(workload));
                        }
                    }
                }
            }
            results.printTable();
            if (chartFile != null) {
                Files.writeString(chartFile, results.renderChart());
            }
        }
    }

    private Workload applyOverrides(Workload workload) {
        return new Workload(
                workload.name(),
                Objects.requireNonNullElse(taskCount, workload.taskCount()),
                Objects.requireNonNullElse(taskMillis, workload.taskMillis()),
                workload.variant(),
                workerCount,
                rowBytes);
    }
}
