package dev.fanout.cli.command.run;

import dev.fanout.api.RowCounts;
import dev.fanout.api.RunSummary;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.output.Terminal;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.run.RunState;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.ObjLongConsumer;

/** Prints a run as text: a summary line, its failures grouped by error, and suggested commands. */
final class RunSummaryPrinter {
    static final int MAX_FAILURE_GROUPS = 10;

    private RunSummaryPrinter() {}

    static void printSummary(CommandSession session, RunSummary run) {
        Terminal.printLine(formatHeadline(run));
        run.tables().forEach((table, counts) -> Terminal.printLine(formatRowCounts(table, counts)));
        if (run.dead() + run.truncated() > 0) {
            printFailures(session.createReportService().listFailureGroups(run.id(), MAX_FAILURE_GROUPS));
        }
        if (run.canBeRetried()) {
            Terminal.printLine("");
            session.createReportService()
                    .countFanIns(run.id())
                    .forEach(fanIns -> Terminal.printLine("Step " + fanIns.step() + " has not run for "
                            + ValueFormatter.formatCount(fanIns.waiting(), "row") + ", and waits for a retry."));
            Terminal.printLine("Run " + (run.failedToPlanHook() ? "it" : "them") + " again with: "
                    + session.formatCommandHint("retry " + run.id())
                    + (run.dead() == 0
                            ? ""
                            : "   Or discard them with: " + session.formatCommandHint("dismiss " + run.id())));
        }
    }

    private static String formatRowCounts(String table, RowCounts counts) {
        return "Table %s: %s inserted, %s updated, %s unchanged, %s removed%s"
                .formatted(
                        table,
                        ValueFormatter.formatCount(counts.inserted()),
                        ValueFormatter.formatCount(counts.updated()),
                        ValueFormatter.formatCount(counts.unchanged()),
                        ValueFormatter.formatCount(counts.removed()),
                        counts.removalSkipped() == null
                                ? ""
                                : " (missing rows were kept: " + counts.removalSkipped() + ")");
    }

    static String formatHeadline(RunSummary run) {
        String stateText = run.finishedAt() == null
                ? "is running"
                : (RunState.of(run) == RunState.CANCELLED ? "was cancelled" : run.state())
                        + (run.hasSucceeded() ? " in " : " after ")
                        + ValueFormatter.formatRunDuration(run);
        StringJoiner counts = new StringJoiner(", ", ": ", "")
                .setEmptyValue(run.error() == null && run.hasEnded() ? ", with no tasks" : "");
        ObjLongConsumer<String> addCount = (label, count) -> {
            if (count > 0) {
                counts.add(ValueFormatter.formatCount(count) + " " + label);
            }
        };
        addCount.accept("succeeded", run.succeeded());
        addCount.accept("skipped", run.skipped());
        addCount.accept("pending", run.pending());
        addCount.accept("dead", run.dead());
        addCount.accept("dismissed", run.dismissed());
        addCount.accept("cancelled", run.cancelled());
        return "Run " + run.id() + " of " + run.job() + " " + stateText + counts
                + (run.truncated() > 0
                        ? " (" + ValueFormatter.formatCount(run.truncated()) + " series of pages truncated)"
                        : "")
                + (run.retries() > 0 ? " (" + ValueFormatter.formatCount(run.retries(), "attempt") + " retried)" : "")
                + (run.error() == null ? "" : ": " + run.error());
    }

    static void printFailures(List<TaskQueries.FailureGroup> groups) {
        for (TaskQueries.FailureGroup group : groups) {
            TaskQueries.TaskSummary task = group.example();
            Terminal.printLine("");
            Terminal.printLine("%s %s in step %s, such as task %d after %s:"
                    .formatted(
                            ValueFormatter.formatCount(group.count()),
                            task.state().getLabel(),
                            task.step(),
                            task.id(),
                            ValueFormatter.formatCount(task.attempts(), "attempt")));
            Terminal.printLine("  error: " + task.error());
            Terminal.printLine("  input: " + Strings.abbreviate(Json.write(task.input()), 300));
        }
    }
}
