package dev.fanout.cli.command.job;

import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "delete",
        description = "Delete a job with its runs, tasks and topic. The tables that it saved to are kept.")
public final class DeleteCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB", description = "The job's name.")
    private String job;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {
        try (CommandSession session = servers.openExistingSession(true)) {
            session.createAdminService().deleteJob(job);
            Terminal.printLine("Deleted " + job + ". Its tables are kept.");
            return ExitCodes.OK;
        }
    }
}
