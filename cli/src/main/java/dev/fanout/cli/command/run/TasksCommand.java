package dev.fanout.cli.command.run;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.fanout.api.BadInputException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.IdArguments;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.LimitOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.internal.time.Durations;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.task.TaskState;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "tasks", description = "Show a run's tasks, and its failures grouped by error with an example of each.")
public final class TasksCommand implements Callable<Integer> {
    record TasksReport(@JsonUnwrapped ReportService.RunReport about, List<TaskQueries.TaskSummary> tasks) {}

    @Parameters(
            paramLabel = "RUN",
            description = "The run's id, as fanout runs shows it. With --scheduled, a job's name.")
    private String target;

    @Option(
            names = "--where",
            paramLabel = "EXPR",
            description = "Only tasks whose input satisfies a jq expression, such as '$order.id == 7'.")
    private @Nullable String where;

    @Option(names = "--scheduled", description = "List the job's scheduled tasks instead, which are in no run yet.")
    private boolean isScheduled;

    @Option(
            names = "--state",
            paramLabel = "STATE",
            description = "Only pending, succeeded, skipped, dead, dismissed or cancelled tasks.")
    private @Nullable String stateLabel;

    @Mixin
    private LimitOption limit;

    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {

        if (isScheduled) {
            return listScheduledTasks();
        }
        long runId = IdArguments.parseId("run", target, "--scheduled");
        TaskState state = stateLabel == null ? null : TaskState.parse(stateLabel);
        try (CommandSession session = servers.openExistingSession(false)) {
            List<TaskQueries.TaskSummary> tasks = limit.fetchLimited(count -> where == null
                    ? session.createReportService().listTasks(runId, state, 0, count)
                    : session.createReportService()
                            .searchTasks(runId, state, where, 0, count, Long.MAX_VALUE)
                            .tasks());
            ReportService.RunReport report = session.createReportService().getRunReport(runId, state, Long.MAX_VALUE);
            json.print(new TasksReport(report, tasks), TasksCommand::printReport);
            limit.printTruncationNotice();
        }
        return ExitCodes.OK;
    }

    private int listScheduledTasks() {
        if (where != null || stateLabel != null) {
            throw new BadInputException("--where and --state do not go with --scheduled");
        }
        try (CommandSession session = servers.openExistingSession(false)) {
            json.print(
                    limit.fetchLimited(count -> session.createReportService().listScheduledTasks(target, count)),
                    tasks -> {
                        try (Table table = Table.of("task", "due", "key", "input")) {
                            tasks.forEach(task -> table.addRow(
                                    task.id(),
                                    ValueFormatter.formatTime(task.runAt()),
                                    task.key(),
                                    Strings.abbreviate(Json.write(task.input()), 60)));
                        }
                    });
            limit.printTruncationNotice();
        }
        return ExitCodes.OK;
    }

    private static void printReport(TasksReport report) {
        try (Table table = Table.of("task", "step", "state", "attempts", "worker", "input", "error")) {
            for (TaskQueries.TaskSummary task : report.tasks()) {
                table.addRow(
                        task.id(),
                        task.step(),
                        task.state().getLabel(),
                        task.attempts(),
                        task.worker(),
                        Strings.abbreviate(Json.write(task.input()), 60),
                        Strings.abbreviate(Objects.toString(task.error(), ""), 80));
            }
        }
        Terminal.printLine("");
        Terminal.printLine(RunSummaryPrinter.formatHeadline(report.about().run()));
        report.about()
                .running()
                .forEach(task -> Terminal.printLine("Task %d has run for %s on %s%s"
                        .formatted(
                                task.id(),
                                Durations.format(Duration.ofMillis(task.millis())),
                                task.worker(),
                                task.progress() == null ? "" : ": " + ValueFormatter.formatProgress(task.progress()))));
        RunSummaryPrinter.printFailures(report.about().failures());
    }
}
