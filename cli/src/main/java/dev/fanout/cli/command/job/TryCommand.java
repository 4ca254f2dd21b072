package dev.fanout.cli.command.job;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.Handler;
import dev.fanout.api.RunOptions;
import dev.fanout.api.UnreachableException;
import dev.fanout.cli.dryrun.DryRunOutput;
import dev.fanout.cli.dryrun.DryRunner;
import dev.fanout.cli.dryrun.LocalSourceReader;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.OverrideOptions;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.StepOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.embedded.EmbeddedCluster;
import dev.fanout.producer.internal.admin.EnqueueRequest;
import dev.fanout.producer.internal.run.RunVariable;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.sink.UserSqlExecutor;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.ratelimit.RateLimiter;
import dev.fanout.worker.internal.task.StepSourceRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "try",
        description = {
            "Follow one row through every step, with real requests, and show what would be saved.",
            "It stores nothing, runs no hooks and needs no Kafka. What a sql: step changes is rolled back."
        })
public final class TryCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB.yaml", description = "The job file.")
    private Path file;

    @Option(
            names = "--task",
            paramLabel = "ID",
            description = "Start from a stored task, such as a dead one, instead of the first row.")
    private @Nullable Long taskId;

    @Option(
            names = "--payload",
            paramLabel = "JSON",
            description = "The payload to start from, for a job that has a queue step.")
    private @Nullable String payload;

    @Option(names = "--show-response", description = "Show each response's headers, and the first 64 KiB of its body.")
    private boolean showsResponses;

    @Mixin
    private JsonOption json;

    @Mixin
    private OverrideOptions overrides;

    @Mixin
    private StepOptions stepOptions;

    @Mixin
    private ServerOptions servers;

    private @Nullable CommandSession session;
    private @Nullable Path tempDataDirectory;
    private boolean isDatabaseUnreachable;

    @Override
    public Integer call() throws InterruptedException, IOException {
        JobDefinition job = JobFileParser.load(file);
        if (taskId == null && job.isQueue() == (payload == null)) {
            throw new BadInputException(
                    job.isQueue()
                            ? "job " + job.name() + " has a queue step; specify --payload JSON or --task ID"
                            : "--payload needs a job that has a queue step");
        }
        Map<String, Handler> handlers = new HashMap<>();
        stepOptions.getHandlers().forEach(handler -> handlers.put(handler.name(), handler));
        try (HttpRequestExecutor httpExecutor = new HttpRequestExecutor(
                System.getenv(),
                RateLimiter.UNLIMITED,
                1,
                stepOptions.getMaxBodyMib() << 20,
                InetAddress::getAllByName)) {
            StepSourceRunner runner = new StepSourceRunner(handlers, httpExecutor, System.getenv());
            DryRunner dryRunner = new DryRunner(
                    job,
                    runner,
                    new LocalSourceReader(file, () -> getSession().createSqlExecutor()),
                    new DryRunOutput(text -> runner.maskSecrets(job, text), json.isEnabled(), showsResponses),
                    this::findTypeSource);
            return (taskId == null
                            ? dryRunner.runFromStart(
                                    buildRunVariable(job),
                                    payload == null ? null : EnqueueRequest.parsePayload("the payload", payload))
                            : dryRunner.runFromTask(loadStoredTask(taskId), taskId))
                    ? ExitCodes.OK
                    : ExitCodes.FAILED;
        } finally {
            Optional.ofNullable(session).ifPresent(CommandSession::close);
            if (tempDataDirectory != null) {
                FileUtils.deleteQuietly(tempDataDirectory.toFile());
            }
        }
    }

    /** A temporary database is started only if {@code save} declares a column type other than text. */
    private Optional<UserSqlExecutor> findTypeSource(SaveTarget save) {
        if (isDatabaseUnreachable
                || save.hasAutoColumns()
                || (!servers.hasDatabase() && save.types().values().stream().allMatch("text"::equals))) {
            return Optional.empty();
        }
        try {
            return Optional.of(getSession().createSqlExecutor());
        } catch (UnreachableException e) {
            isDatabaseUnreachable = true;
            Terminal.printStderr("The columns' types are not checked: " + e.getMessage());
            return Optional.empty();
        }
    }

    private TaskQueries.StoredTask loadStoredTask(long id) {
        session = servers.openExistingSession(false);
        return session.createReportService().getStoredTask(id);
    }

    /** Queries the store only if {@code job} may reference the previous run. */
    private JsonNode buildRunVariable(JobDefinition job) {
        RunOptions options = overrides.toOptions(job);
        RunVariable variable = job.text().contains("previous") && servers.hasDatabase()
                ? getSession().getRuntime().createRunLauncher().previewRunVariable(job, options)
                : RunVariable.resolve(
                        job, options, Instant.now().truncatedTo(ChronoUnit.SECONDS), before -> Optional.empty());
        return variable.toJson().put("id", 0);
    }

    /** If no data directory exists yet, a sql: step or a typed column uses an empty temporary database. */
    private CommandSession getSession() {
        if (session == null && servers.hasDatabase()) {
            session = servers.openSession(false);
        } else if (session == null) {
            try {
                tempDataDirectory = Files.createTempDirectory("fanout-try");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            EmbeddedCluster cluster = EmbeddedCluster.attach(tempDataDirectory, false);
            session = new CommandSession(cluster.getServers(), cluster, "");
        }
        return session;
    }
}
