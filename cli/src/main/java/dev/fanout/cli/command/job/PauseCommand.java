package dev.fanout.cli.command.job;

import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code pause} and {@code resume}. */
public abstract class PauseCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB", description = "The job's name.")
    private String job;

    @Mixin
    private ServerOptions servers;

    int setPaused(boolean paused) {
        try (CommandSession session = servers.openExistingSession(false)) {
            session.createAdminService().setPaused(job, paused);
            Terminal.printLine(
                    paused
                            ? "Paused " + job
                                    + ". Workers stop starting its tasks within a second, and its triggers are skipped."
                            : "Resumed " + job + ".");
            return ExitCodes.OK;
        }
    }

    @Command(name = "pause", description = "Stop starting a job's tasks and scheduled runs, cluster-wide.")
    public static final class Pause extends PauseCommand {
        @Override
        public Integer call() {
            return setPaused(true);
        }
    }

    @Command(name = "resume", description = "Resume a paused job.")
    public static final class Resume extends PauseCommand {
        @Override
        public Integer call() {
            return setPaused(false);
        }
    }
}
