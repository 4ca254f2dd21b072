package dev.fanout.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.command.job.CheckCommand;
import dev.fanout.cli.command.job.DeleteCommand;
import dev.fanout.cli.command.job.JobsCommand;
import dev.fanout.cli.command.job.LagCommand;
import dev.fanout.cli.command.job.PauseCommand;
import dev.fanout.cli.command.job.SqlCommand;
import dev.fanout.cli.command.job.TryCommand;
import dev.fanout.cli.command.run.BackfillCommand;
import dev.fanout.cli.command.run.ReplayCommand;
import dev.fanout.cli.command.run.RunCommand;
import dev.fanout.cli.command.run.RunControlCommands;
import dev.fanout.cli.command.run.RunsCommand;
import dev.fanout.cli.command.run.TasksCommand;
import dev.fanout.cli.command.service.EnvCommand;
import dev.fanout.cli.command.service.SchedulerCommand;
import dev.fanout.cli.command.service.ServiceCommand;
import dev.fanout.cli.command.service.UpCommand;
import dev.fanout.cli.command.service.WorkerCommand;
import dev.fanout.cli.command.task.EnqueueCommand;
import dev.fanout.cli.command.task.TaskCommand;
import dev.fanout.cli.demo.DemoCommand;
import dev.fanout.cli.demo.SampleSiteCommand;
import dev.fanout.cli.output.LoggingConfigurator;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.internal.time.Durations;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code fanout} command. */
@Command(
        name = "fanout",
        description = "A distributed work queue on Kafka and PostgreSQL. Start with: fanout demo",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 110,
        versionProvider = Main.VersionProvider.class,
        footer = {
            "",
            "Settings can be given in the environment too: --max-poll-records is FANOUT_MAX_POLL_RECORDS.",
            "Exit status: 0 success, 1 the run did not succeed, 2 bad usage or job file, 3 a server cannot be reached."
        })
public final class Main {
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            RunCommand.class,
            EnqueueCommand.class,
            UpCommand.class,
            SchedulerCommand.class,
            WorkerCommand.class,
            CheckCommand.class,
            TryCommand.class,
            JobsCommand.class,
            RunsCommand.class,
            TasksCommand.class,
            TaskCommand.class,
            LagCommand.class,
            SqlCommand.class,
            RunControlCommands.Wait.class,
            RunControlCommands.Retry.class,
            RunControlCommands.Dismiss.class,
            RunControlCommands.Cancel.class,
            ReplayCommand.class,
            BackfillCommand.class,
            PauseCommand.Pause.class,
            PauseCommand.Resume.class,
            DeleteCommand.class,
            EnvCommand.class,
            SampleSiteCommand.class,
            CompletionCommand.class);

    /** Options whose default value is read from a FANOUT_* environment variable. */
    static final Set<String> ENVIRONMENT_OPTIONS = Set.of(
            "--kafka",
            "--db",
            "--kafka-config",
            "--topic-prefix",
            "--home",
            "--handlers",
            "--threads",
            "--max-poll-records",
            "--max-body-mib",
            "--max-outage",
            "--job",
            "--workers",
            "--port",
            "--bind",
            "--token",
            "--console-url",
            "--log-format",
            "--keep-runs",
            "--log-level",
            "--sample-delay");

    private enum LogLevel {
        ERROR,
        WARN,
        INFO,
        DEBUG
    }

    @Option(
            names = "--log-level",
            paramLabel = "LEVEL",
            scope = ScopeType.INHERIT,
            order = 100,
            description = "error, warn, info or debug. Default: info for services, and warn otherwise.")
    private @Nullable LogLevel logLevel;

    private enum LogFormat {
        TEXT,
        JSON
    }

    @Option(
            names = "--log-format",
            paramLabel = "FORMAT",
            scope = ScopeType.INHERIT,
            order = 101,
            description = "text or json. Default: text")
    private LogFormat logFormat = LogFormat.TEXT;

    private Main() {}

    static final class VersionProvider implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "Fanout " + Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "dev")
            };
        }
    }

    public static void main(String[] rawArguments) {
        // "fanout help run" is "fanout run --help".
        String[] arguments = rawArguments.length > 0 && rawArguments[0].equals("help")
                ? Stream.concat(Stream.of(rawArguments).skip(1), Stream.of("--help"))
                        .toArray(String[]::new)
                : rawArguments;
        int exitCode = ExitCodes.FAILED;
        try {
            exitCode = createCommandLine(arguments).execute(arguments);
        } catch (RuntimeException | Error e) {
            exitCode = CommandExceptionHandler.reportFailure(e);
        } finally {
            Terminal.OUT.flush();
            ShutdownSignal.exit(exitCode);
        }
    }

    /** Registers only the subcommand named in {@code arguments}, if any, because annotation processing is slow. */
    static CommandLine createCommandLine(String... arguments) {
        Main main = new Main();
        CommandLine commandLine = new CommandLine(main);
        List<Class<?>> requestedCommands = COMMANDS.stream()
                .filter(command -> arguments.length > 0
                        && command.getAnnotation(Command.class).name().equals(arguments[0]))
                .toList();
        (requestedCommands.isEmpty() ? COMMANDS : requestedCommands).forEach(commandLine::addSubcommand);
        return commandLine
                .setOut(new PrintWriter(Terminal.OUT, true, UTF_8))
                .setErr(new PrintWriter(Terminal.ERR, true, UTF_8))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUnmatchedOptionsArePositionalParams(
                        arguments.length > 0 && arguments[0].equals("sql") && startsWithComment(arguments))
                .registerConverter(Duration.class, Main::parseDuration)
                .setDefaultValueProvider(Main::readEnvironmentDefault)
                .setParameterExceptionHandler(
                        (usageError, unused) -> CommandExceptionHandler.reportUsageError(usageError))
                .setExecutionExceptionHandler(
                        (failure, command, parseResult) -> CommandExceptionHandler.reportFailure(failure))
                .setExecutionStrategy(main::execute);
    }

    /** A query may start with an SQL comment, which the parser would treat as an option. */
    private static boolean startsWithComment(String[] arguments) {
        return Arrays.stream(arguments).anyMatch(argument -> argument.startsWith("--") && argument.contains("\n"));
    }

    private int execute(ParseResult parseResult) {
        if (!parseResult.hasSubcommand()
                && !parseResult.isUsageHelpRequested()
                && !parseResult.isVersionHelpRequested()) {
            parseResult.commandSpec().commandLine().usage(Terminal.ERR);
            return ExitCodes.BAD_INPUT;
        }
        boolean isService = parseResult.hasSubcommand()
                && parseResult.subcommand().commandSpec().userObject() instanceof ServiceCommand;
        System.setProperty(
                LoggingConfigurator.LEVEL_PROPERTY,
                Objects.requireNonNullElse(logLevel, isService ? LogLevel.INFO : LogLevel.WARN)
                        .name());
        System.setProperty(LoggingConfigurator.JSON_PROPERTY, String.valueOf(logFormat == LogFormat.JSON));
        return new CommandLine.RunLast().execute(parseResult);
    }

    private static Duration parseDuration(String text) {
        try {
            return Durations.parse(text);
        } catch (BadInputException e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }

    private static @Nullable String readEnvironmentDefault(ArgSpec argument) {
        if (!(argument instanceof OptionSpec option) || !ENVIRONMENT_OPTIONS.contains(option.longestName())) {
            return null;
        }
        String value = System.getenv("FANOUT_"
                + option.longestName().substring(2).toUpperCase(Locale.ROOT).replace('-', '_'));
        // Kubernetes sets FANOUT_PORT=tcp://ADDRESS:PORT in every pod of a namespace that has a Service named fanout.
        return value == null || value.isBlank() || (option.longestName().equals("--port") && value.startsWith("tcp://"))
                ? null
                : value;
    }
}
