package dev.fanout.cli.command.task;

import dev.fanout.api.TaskDetails;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.IdArguments;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.time.Durations;
import dev.fanout.producer.internal.admin.ReportService;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "task",
        description = "Show one task: its state, its input, and each failed attempt with its stack trace or response.")
public final class TaskCommand implements Callable<Integer> {
    @Parameters(paramLabel = "ID|JOB", description = "The task's id or, with --key, its job.")
    private String target;

    @Option(names = "--key", paramLabel = "KEY", description = "The key that the task was enqueued with.")
    private @Nullable String key;

    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {
        try (CommandSession session = servers.openExistingSession(false)) {
            ReportService reportService = session.createReportService();
            json.print(
                    reportService.getTaskDetails(
                            key == null
                                    ? IdArguments.parseId("task", target, "--key")
                                    : reportService.getTaskId(target, key)),
                    TaskCommand::printTask);
        }
        return ExitCodes.OK;
    }

    public static String formatHeadline(TaskDetails task) {
        return "Task " + task.id() + " of " + task.job() + ": " + task.state()
                + (task.runAt() == null ? "" : " for " + ValueFormatter.formatTime(task.runAt()));
    }

    private static void printTask(TaskDetails task) {
        Terminal.printLine(formatHeadline(task));
        printField("run", task.runId());
        printField("step", task.step());
        printField("key", task.key());
        printField("priority", task.priority().getLabel());
        printField("attempts", task.attempts());
        printField("worker", task.worker());
        printField("duration", task.millis() == null ? null : Durations.format(Duration.ofMillis(task.millis())));
        printField("progress", ValueFormatter.formatProgress(task.progress()));
        printField("ended", ValueFormatter.formatTime(task.finishedAt()));
        printField("error", task.error());
        printField("input", Json.write(task.input()));
        for (TaskDetails.FailedAttempt attempt : task.failedAttempts()) {
            Terminal.printLine("");
            Terminal.printLine("Attempt %d failed at %s on %s after %s: %s"
                    .formatted(
                            attempt.attempt(),
                            ValueFormatter.formatTime(attempt.failedAt()),
                            attempt.worker(),
                            Durations.format(Duration.ofMillis(attempt.millis())),
                            attempt.error()));
            attempt.diagnostics().lines().forEach(line -> Terminal.printLine("  " + line.replace("\t", "    ")));
        }
    }

    private static void printField(String name, @Nullable Object value) {
        if (value != null && !value.equals("")) {
            Terminal.printLine("  %-9s %s".formatted(name + ":", value));
        }
    }
}
