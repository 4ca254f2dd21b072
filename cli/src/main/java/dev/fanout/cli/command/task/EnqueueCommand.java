package dev.fanout.cli.command.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.dsl.content.Charsets;
import dev.fanout.producer.internal.admin.EnqueueRequest;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.UncheckedIOException;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "enqueue",
        description = {
            "Add a task to a job that has a queue step, and print its id.",
            "Without JSON, it adds one task for each line of standard input: all of them, or none."
        })
public final class EnqueueCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "JOB", description = "The job's name.")
    private String job;

    @Parameters(index = "1", arity = "0..1", paramLabel = "JSON", description = "The payload, of 1 MiB at most.")
    private @Nullable String payload;

    @Option(
            names = "--key",
            paramLabel = "KEY",
            description = "If the job has a task with this key, print its id and add nothing.")
    private @Nullable String key;

    @Option(names = "--delay", paramLabel = "TIME", description = "Start after this long, as in 30s, 5m or 3d.")
    private @Nullable String delay;

    @Option(
            names = "--at",
            paramLabel = "TIME",
            description = "Start at this time, as in 2024-01-31T08:00, by default in the job's zone.")
    private @Nullable String runAt;

    @Option(
            names = "--priority",
            paramLabel = "PRIORITY",
            description = "normal, or high to start ahead of the job's backlog. Default: normal")
    private @Nullable String priority;

    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws IOException {
        if (payload == null && key != null) {
            throw new BadInputException("--key names one task, so it needs the payload as an argument");
        }
        Stream<JsonNode> payloads =
                payload == null ? readStandardInput() : Stream.of(EnqueueRequest.parsePayload("the payload", payload));
        try (CommandSession session = servers.openExistingSession(false)) {
            json.print(
                    session.createAdminService()
                            .enqueueTasks(
                                    job, payloads.map(value -> new EnqueueRequest(value, key, delay, runAt, priority))),
                    ids -> ids.forEach(id -> Terminal.printLine(String.valueOf(id))));
        } catch (UncheckedIOException e) {
            throw new BadInputException("standard input is not UTF-8; nothing was enqueued", e);
        }
        return ExitCodes.OK;
    }

    private static Stream<JsonNode> readStandardInput() throws IOException {
        LineNumberReader reader = new LineNumberReader(Charsets.openReader(System.in, UTF_8));
        return reader.lines()
                .filter(line -> !line.isBlank())
                .map(line ->
                        EnqueueRequest.parsePayload("line " + reader.getLineNumber() + " of standard input", line));
    }
}
