package dev.fanout.cli.command.run;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.producer.internal.admin.ReplayRequest;
import dev.fanout.producer.internal.replay.ReplayService;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "replay",
        description = {
            "Run the tasks in a range of a job's topic once more, and wait as run does.",
            "The copies use the job's current definition, and create no child tasks. Workers keep running."
        })
public final class ReplayCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB", description = "The job's name.")
    private String job;

    @Option(names = "--partition", paramLabel = "P", description = "One partition. Default: all.")
    private @Nullable Integer partition;

    @Option(names = "--from-offset", paramLabel = "N", description = "The first offset.")
    private @Nullable Long fromOffset;

    @Option(names = "--to-offset", paramLabel = "M", description = "The offset to stop before. Default: the end.")
    private @Nullable Long toOffset;

    @Option(
            names = "--since",
            paramLabel = "T",
            description =
                    "The first time: 2024-01-31T08:00:00Z, a date or time in the job's zone, or 2h for that long ago.")
    private @Nullable String since;

    @Option(names = "--until", paramLabel = "T", description = "The time to stop before. Default: the end.")
    private @Nullable String until;

    @Option(names = "--dry-run", description = "Print what would run, and change nothing.")
    private boolean isDryRun;

    @Mixin
    private JsonOption json;

    @Mixin
    private WorkerOptions workerOptions;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws InterruptedException {
        ReplayRequest request = new ReplayRequest(partition, fromOffset, toOffset, since, until, isDryRun);
        if (!request.specifiesSingleRange()) {
            throw new BadInputException("give either --from-offset N [--to-offset M], or --since T [--until T]");
        }
        workerOptions.validateOptions();
        try (CommandSession session = servers.openExistingSession(true)) {
            session.requireKafkaAndDatabase();
            ReplayService.Replay replay = session.createAdminService().startReplay(job, request);
            replay.unavailable()
                    .forEach(missingRange -> Terminal.printStderr("Part of the range is gone: " + missingRange));
            if (replay.run() == null) {
                json.print(replay, this::printReplayPreview);
                return ExitCodes.OK;
            }
            Terminal.printStderr(
                    "Run " + replay.run() + " replays " + ValueFormatter.formatCount(replay.tasks(), "task") + ".");
            return new RunProgressMonitor(session, workerOptions).awaitRun(replay.run(), json);
        }
    }

    private void printReplayPreview(ReplayService.Replay replay) {
        if (replay.tasks() == 0) {
            Terminal.printLine("The range names no tasks.");
            return;
        }
        Terminal.printLine("Would replay " + ValueFormatter.formatCount(replay.tasks(), "task") + ": "
                + replay.tasksByStep().entrySet().stream()
                        .map(step -> ValueFormatter.formatCount(step.getValue()) + " of step " + step.getKey())
                        .collect(Collectors.joining(", ")));
        try (Table table = Table.of("partition", "from", "to", "messages")) {
            replay.ranges().forEach(range -> table.addRow(range.partition(), range.from(), range.to(), range.size()));
        }
    }
}
