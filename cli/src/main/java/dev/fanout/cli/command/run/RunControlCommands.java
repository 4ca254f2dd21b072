package dev.fanout.cli.command.run;

import dev.fanout.api.RunSummary;
import dev.fanout.cli.command.task.TaskCommand;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.TargetOptions;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.producer.internal.admin.AdminService;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.function.ObjLongConsumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The commands that act on one run or, with {@link TargetOptions}, on one task. */
public final class RunControlCommands {
    private static final String RUN_DESCRIPTION = "The run's id, as fanout runs shows it.";

    private RunControlCommands() {}

    private abstract static class ControlCommand implements Callable<Integer> {
        @Mixin
        JsonOption json;

        @Mixin
        ServerOptions servers;

        int applyToTask(TargetOptions target, ObjLongConsumer<AdminService> operation) {
            try (CommandSession session = servers.openExistingSession(false)) {
                long taskId = target.getTaskId(session.createReportService());
                operation.accept(session.createAdminService(), taskId);
                json.print(
                        session.createReportService().getTaskDetails(taskId),
                        task -> Terminal.printLine(TaskCommand.formatHeadline(task)));
                return ExitCodes.OK;
            }
        }

        void printRun(RunSummary run) {
            json.print(run, unused -> Terminal.printLine(RunSummaryPrinter.formatHeadline(run)));
        }
    }

    @Command(name = "wait", description = "Resume a run, and wait for it as run does.")
    public static final class Wait extends ControlCommand {
        @Parameters(paramLabel = "RUN", description = RUN_DESCRIPTION)
        private long runId;

        @Mixin
        private WorkerOptions workerOptions;

        @Override
        public Integer call() throws InterruptedException {
            workerOptions.validateOptions();
            try (CommandSession session = servers.openExistingSession(true)) {
                session.requireKafkaAndDatabase();
                return new RunProgressMonitor(session, workerOptions).awaitRun(runId, json);
            }
        }
    }

    @Command(
            name = "retry",
            description =
                    "Run a failed run's dead and aborted tasks again, with the job's current definition, or one task.")
    public static final class Retry extends ControlCommand {
        @Mixin
        private TargetOptions target;

        @Mixin
        private WorkerOptions workerOptions;

        @Override
        public Integer call() throws InterruptedException {
            OptionalLong runId = target.findRunId();
            return runId.isEmpty() ? applyToTask(target, AdminService::retryTask) : retryRun(runId.getAsLong());
        }

        private int retryRun(long runId) throws InterruptedException {
            workerOptions.validateOptions();
            try (CommandSession session = servers.openExistingSession(true)) {
                session.requireKafkaAndDatabase();
                Terminal.printStderr("Run " + runId + " is active again, for "
                        + ValueFormatter.formatCount(
                                session.createAdminService().retryRun(runId), "task") + ".");
                RunSummary run = session.createReportService().getRun(runId);
                if (run.isQueueRun() && run.plannedAt() == null) {
                    // A queue run that still takes tasks can stay active for an hour.
                    printRun(run);
                    return ExitCodes.OK;
                }
                return new RunProgressMonitor(session, workerOptions).awaitRun(runId, json);
            }
        }
    }

    @Command(
            name = "dismiss",
            description = "Discard a run's dead tasks. The run stays failed, and can then be cleaned up.")
    public static final class Dismiss extends ControlCommand {
        @Parameters(paramLabel = "RUN", description = RUN_DESCRIPTION)
        private long runId;

        @Override
        public Integer call() {
            try (CommandSession session = servers.openExistingSession(false)) {
                long dismissedCount = session.createAdminService().dismissDeadTasks(runId);
                json.print(
                        session.createReportService().getRun(runId),
                        run -> Terminal.printLine("Dismissed " + ValueFormatter.formatCount(dismissedCount, "dead task")
                                + " of run " + runId));
                return ExitCodes.OK;
            }
        }
    }

    @Command(name = "cancel", description = "Stop a run or one task. What it has saved stays.")
    public static final class Cancel extends ControlCommand {
        @Mixin
        private TargetOptions target;

        @Override
        public Integer call() {
            OptionalLong runId = target.findRunId();
            if (runId.isEmpty()) {
                return applyToTask(target, AdminService::cancelTask);
            }
            try (CommandSession session = servers.openExistingSession(false)) {
                printRun(session.createAdminService().cancelRun(runId.getAsLong()));
                return ExitCodes.OK;
            }
        }
    }
}
