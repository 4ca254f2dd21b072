package dev.fanout.cli.command.run;

import dev.fanout.api.RunSummary;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.LimitOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.text.Strings;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "runs", description = "List runs, newest first.")
public final class RunsCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB", arity = "0..1", description = "A job's name. Default: all jobs.")
    private @Nullable String job;

    @Mixin
    private LimitOption limit;

    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {
        json.print(
                servers.queryOrEmpty(
                        false,
                        session -> limit.fetchLimited(
                                count -> session.createReportService().listLatestRuns(job, Long.MAX_VALUE, count))),
                RunsCommand::printRuns);
        limit.printTruncationNotice();
        return ExitCodes.OK;
    }

    private static void printRuns(List<RunSummary> runs) {
        try (Table table = Table.of(
                "run",
                "job",
                "state",
                "cause",
                "started",
                "took",
                "total",
                "pending",
                "succeeded",
                "skipped",
                "dead",
                "error")) {
            for (RunSummary run : runs) {
                table.addRow(
                        run.id(),
                        run.job(),
                        run.state(),
                        run.cause(),
                        ValueFormatter.formatTime(run.startedAt()),
                        run.hasEnded() ? ValueFormatter.formatRunDuration(run) : "",
                        run.total(),
                        run.pending(),
                        run.succeeded(),
                        run.skipped(),
                        run.dead(),
                        Strings.abbreviate(Objects.toString(run.error(), ""), 100));
            }
        }
    }
}
