package dev.fanout.cli.command.job;

import dev.fanout.api.UnreachableException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.producer.internal.lag.LagCalculator;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "lag",
        description = {
            "Show the backlog of each job, worker and partition, and each job's health.",
            "It is measured outside the workers, so it is accurate even when no worker is running."
        })
public final class LagCommand implements Callable<Integer> {
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(2);
    private static final List<String> METRIC_COLUMNS =
            List.of("lag", "pending", "not due", "rate", "oldest", "to drain");

    @Parameters(
            paramLabel = "JOB",
            arity = "0..1",
            description = "A job's name. Default: all jobs, with details for those that have work.")
    private @Nullable String job;

    @Option(names = "--watch", description = "Refresh every two seconds. With --json, one line each time.")
    private boolean isWatchMode;

    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws InterruptedException {
        if (!isWatchMode) {
            json.print(servers.queryOrEmpty(true, this::connectAndMeasureLag), this::printLag);
            return ExitCodes.OK;
        }
        try (CommandSession session = servers.openExistingSession(true)) {
            List<JobLag> lags = connectAndMeasureLag(session);
            ShutdownSignal.enableGracefulShutdown();
            refreshDisplay(lags);
            while (!Terminal.OUT.checkError() && !ShutdownSignal.await(WATCH_INTERVAL)) {
                try {
                    refreshDisplay(measureLag(session));
                } catch (UnreachableException e) {
                    Terminal.printStderr("Waiting: " + e.getMessage());
                }
            }
        }
        return ExitCodes.OK;
    }

    private void refreshDisplay(List<JobLag> lags) {
        if (!json.isEnabled()) {
            Terminal.OUT.print(Terminal.OUT_IS_TERMINAL ? "\033[H\033[2J" : System.lineSeparator());
            Terminal.printLine(ValueFormatter.formatTime(Instant.now()));
        }
        json.print(lags, this::printLag);
    }

    private List<JobLag> connectAndMeasureLag(CommandSession session) {
        session.requireKafkaAndDatabase();
        return measureLag(session);
    }

    private List<JobLag> measureLag(CommandSession session) {

        LagCalculator calculator = session.getRuntime().createLagCalculator();
        return (job == null ? session.createReportService().listJobNames() : List.of(job))
                .stream().map(calculator::measureLag).toList();
    }

    private void printLag(List<JobLag> lags) {
        try (Table table = createTable("job", "verdict", "workers")) {
            lags.forEach(lag -> addRow(
                    table,
                    lag.total(),
                    lag.job(),
                    lag.health().getLabel(),
                    lag.workers().size()));
        }
        lags.stream()
                .filter(lag -> lag.healthReason() != null)
                .forEach(lag -> Terminal.printLine(lag.job() + ": " + lag.healthReason()));
        lags.forEach(
                lag -> lag.listOtherRestrictions().forEach(reason -> Terminal.printLine(lag.job() + ": " + reason)));
        lags.stream()
                .filter(lag -> lag.scheduled() + lag.waitingForKey() > 0)
                .forEach(lag -> Terminal.printLine("%s: %s scheduled, %s waiting for a key"
                        .formatted(
                                lag.job(),
                                ValueFormatter.formatCount(lag.scheduled()),
                                ValueFormatter.formatCount(lag.waitingForKey()))));
        lags.stream()
                .filter(lag ->
                        job != null || lag.total().pending() + lag.total().lag() > 0)
                .forEach(LagCommand::printDetails);
    }

    private static void printDetails(JobLag lag) {
        if (!lag.workers().isEmpty()) {
            Terminal.printLine("");
            try (Table table = createTable("job", "worker", "partitions")) {
                lag.workers()
                        .forEach(worker -> addRow(
                                table,
                                worker.metrics(),
                                lag.job(),
                                worker.worker(),
                                worker.partitions().size()));
            }
        }
        Terminal.printLine("");
        try (Table table = createTable("job", "partition", "worker", "committed", "end")) {
            lag.partitions()
                    .forEach(partitionLag -> addRow(
                            table,
                            partitionLag.metrics(),
                            lag.job(),
                            partitionLag.partition(),
                            partitionLag.worker(),
                            partitionLag.committed(),
                            partitionLag.end()));
        }
    }

    private static Table createTable(String... leadingCells) {
        return new Table(
                Stream.concat(Stream.of(leadingCells), METRIC_COLUMNS.stream()).toList());
    }

    private static void addRow(Table table, JobLag.Metrics metrics, @Nullable Object... leadingCells) {
        Stream<Object> metricCells = Stream.of(
                metrics.lag(),
                metrics.pending(),
                metrics.retriesNotDue(),
                ValueFormatter.formatRate(metrics.rate()),
                ValueFormatter.formatSeconds(metrics.oldestSeconds()),
                ValueFormatter.formatSeconds(metrics.drainSeconds()));
        table.addRow(Stream.concat(Arrays.stream(leadingCells), metricCells).toArray());
    }
}
