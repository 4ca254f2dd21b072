package dev.fanout.cli;

import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.text.NameSuggester;
import org.apache.kafka.common.KafkaException;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Maps an exception thrown by a command to an error message and an exit code. */
final class CommandExceptionHandler {
    private CommandExceptionHandler() {}

    static int reportUsageError(ParameterException usageError) {
        CommandLine command = usageError.getCommandLine();
        if (usageError instanceof UnmatchedArgumentException unmatched && command.getParent() == null) {
            String argument = unmatched.getUnmatched().get(0);
            Terminal.printStderr("fanout: "
                    + (argument.startsWith("-")
                            ? "options go after the command, as in: fanout runs " + argument + " …"
                            : "unknown command " + argument
                                    + NameSuggester.suggest(
                                                    argument,
                                                    command.getSubcommands().keySet())
                                            .orElse("")));
        } else {
            Terminal.printStderr("fanout: "
                    + String.valueOf(usageError.getMessage())
                            .replaceFirst("positional parameter at index \\S+ \\((\\S+)\\)", "$1")
                            .replaceFirst("is not an? (long|int)$", "is not a number"));
            UnmatchedArgumentException.printSuggestions(usageError, command.getErr());
        }
        Terminal.printStderr(
                "See " + usageError.getCommandLine().getCommandSpec().qualifiedName() + " --help");
        return ExitCodes.BAD_INPUT;
    }

    static int reportFailure(Throwable failure) {
        Terminal.OUT.flush();
        return switch (ErrorCategory.classify(failure)) {
            case REJECTION, CONTENTION -> {
                Terminal.printStderr("fanout: " + failure.getMessage());
                yield ExitCodes.BAD_INPUT;
            }
            case OUTAGE -> {
                Terminal.printStderr(
                        "fanout: " + (failure instanceof KafkaException ? "Kafka: " : "") + failure.getMessage());
                yield ExitCodes.UNREACHABLE;
            }
            case CANCELLATION, UNEXPECTED -> {
                LoggerFactory.getLogger(CommandExceptionHandler.class).error("Fanout failed unexpectedly", failure);
                yield ExitCodes.FAILED;
            }
        };
    }
}
