package dev.fanout.bench.workload;

import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import dev.fanout.console.format.ValueFormatter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The iteration results of one benchmark invocation. */
public final class Results {
    private final Map<Workload, Map<SystemUnderTest.Name, List<BenchmarkRunner.IterationResult>>> resultsByWorkload =
            new LinkedHashMap<>();

    public void addResult(Workload workload, SystemUnderTest.Name system, BenchmarkRunner.IterationResult result) {
        resultsByWorkload
                .computeIfAbsent(workload, unused -> new EnumMap<>(SystemUnderTest.Name.class))
                .computeIfAbsent(system, unused -> new ArrayList<>())
                .add(result);
    }

    public static double computeMedian(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    private static double computeMedianSeconds(List<BenchmarkRunner.IterationResult> iterations) {
        return computeMedian(iterations.stream()
                .map(BenchmarkRunner.IterationResult::seconds)
                .toList());
    }

    public String renderChart() {
        Map<Workload, Map<SystemUnderTest.Name, Double>> medians = new LinkedHashMap<>();
        resultsByWorkload.forEach((workload, systems) -> systems.forEach((system, iterations) ->
                medians.computeIfAbsent(workload, unused -> new EnumMap<>(SystemUnderTest.Name.class))
                        .put(system, computeMedianSeconds(iterations))));
        return ResultChart.renderSvg(medians);
    }

    public void printTable() {
        if (resultsByWorkload.isEmpty()) {
            return;
        }
        try (Table table = Table.of(
                "workload", "system", "median s", "tasks/s", "× limit", "× Fanout", "max duplicates", "iterations")) {
            resultsByWorkload.forEach((workload, systems) -> systems.forEach((system, iterations) -> {
                double seconds = computeMedianSeconds(iterations);
                List<BenchmarkRunner.IterationResult> fanoutIterations = systems.get(SystemUnderTest.Name.FANOUT);
                table.addRow(
                        workload.name(),
                        system,
                        "%.2f".formatted(seconds),
                        ValueFormatter.formatCount(Math.round(workload.taskCount() / seconds)),
                        workload.computeLowerBoundSeconds() == 0
                                ? ""
                                : "%.3f".formatted(seconds / workload.computeLowerBoundSeconds()),
                        fanoutIterations == null
                                ? ""
                                : "%.2f".formatted(seconds / computeMedianSeconds(fanoutIterations)),
                        iterations.stream()
                                .mapToInt(BenchmarkRunner.IterationResult::duplicateCount)
                                .max()
                                .orElseThrow(),
                        iterations.stream()
                                .map(result -> "%.2f".formatted(result.seconds()))
                                .collect(Collectors.joining(" ")));
            }));
        }
        Terminal.OUT.flush();
    }
}
