package dev.fanout.cli.command.run;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.store.jdbc.NotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job that a command names by its file, or by the name under which it is stored. */
record JobArgument(JobDefinition job, @Nullable Path file) {
    static final String DESCRIPTION = "A job file, or the name of a known job.";

    /** Loads the job file, or returns empty if {@code argument} can only be a job's name. */
    static Optional<JobArgument> loadFile(String argument) {
        Path file = Path.of(argument);
        return argument.matches("[a-z0-9-]+") && !Files.isRegularFile(file)
                ? Optional.empty()
                : Optional.of(new JobArgument(JobFileParser.load(file), file));
    }

    static JobArgument loadStored(CommandSession session, String name) {
        try {
            JobDefinition job = session.createAdminService().loadLatestDefinition(name);
            return new JobArgument(job, session.createAdminService().findJobFile(job));
        } catch (NotFoundException e) {
            throw addFileHint(name, e);
        }
    }

    /** A job's name needs servers that exist already, and a file does not. */
    static CommandSession openSession(ServerOptions servers, String argument, boolean isFile, boolean needsKafka) {
        try {
            return isFile ? servers.openSession(needsKafka) : servers.openExistingSession(needsKafka);
        } catch (BadInputException e) {
            throw isFile ? e : addFileHint(argument, e);
        }
    }

    private static BadInputException addFileHint(String name, BadInputException failure) {
        return Files.exists(Path.of(name + ".yaml"))
                ? new BadInputException(name + ": no such file or job; did you mean " + name + ".yaml?", failure)
                : failure;
    }

    /** Throws if this process would be the job's only worker, and lacks one of its secrets. */
    void requireSecrets(CommandSession session) {
        if (session.isEmbedded()
                && session.createReportService().listLiveWorkers().isEmpty()) {
            for (String name : job.secrets()) {
                if (System.getenv().getOrDefault(name, "").isBlank()) {
                    throw new BadInputException(
                            "job " + job.name() + " needs the environment variable " + name + ", which is not set");
                }
            }
        }
    }
}
