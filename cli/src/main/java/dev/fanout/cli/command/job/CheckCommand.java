package dev.fanout.cli.command.job;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.dryrun.LocalSourceReader;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.dsl.source.ExternalRowSource;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.dsl.time.CronSchedule;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "check",
        description = "Validate job files and their source files, and show their next fire times. Needs no server.")
public final class CheckCommand implements Callable<Integer> {
    private static final int FIRE_TIME_COUNT = 3;

    record CheckResult(
            String file,
            @Nullable String job,
            @Nullable String error,
            List<Instant> nextTicks,
            @Nullable String zone) {}

    @Parameters(paramLabel = "PATH", arity = "1..*", description = "A job file, or a directory of job files.")
    private List<Path> paths;

    @Mixin
    private JsonOption json;

    @Override
    public Integer call() {
        List<CheckResult> results = new ArrayList<>();
        for (Path path : paths) {
            List<Path> files = Files.isDirectory(path) ? JobFileParser.listJobFiles(path) : List.of(path);
            if (files.isEmpty()) {
                throw new BadInputException(path + " has no .yaml files");
            }
            Map<String, Path> filesByJobName = new HashMap<>();
            files.forEach(file -> results.add(checkJobFile(file, filesByJobName)));
        }
        json.print(results, allResults -> allResults.forEach(CheckCommand::printResult));
        return results.stream().allMatch(result -> result.error() == null) ? ExitCodes.OK : ExitCodes.BAD_INPUT;
    }

    private static CheckResult checkJobFile(Path file, Map<String, Path> filesByJobName) {
        try {
            JobDefinition job = JobFileParser.load(file);
            Path conflictingFile = filesByJobName.putIfAbsent(job.name(), file);
            if (conflictingFile != null) {
                throw new BadInputException(file + ": the job " + job.name() + " is defined in "
                        + conflictingFile.getFileName() + " already");
            }
            validateSourceFiles(job, file);
            CronSchedule schedule = job.schedule();
            List<Instant> fireTimes = schedule == null
                    ? List.of()
                    : Stream.iterate(Instant.now(), schedule::getNextFireTime)
                            .skip(1)
                            .limit(FIRE_TIME_COUNT)
                            .toList();
            return new CheckResult(
                    file.toString(), job.name(), null, fireTimes, job.zone().getId());
        } catch (BadInputException e) {
            return new CheckResult(file.toString(), null, e.getMessage(), List.of(), null);
        } catch (StepException e) {
            return new CheckResult(file.toString(), null, file + ": " + e.getReason(), List.of(), null);
        }
    }

    /**
     * Validates only the source files. A step's {@code rows} expression is skipped, since it may reference earlier
     * rows.
     */
    private static void validateSourceFiles(JobDefinition job, Path jobFile) {
        SourceReader sourceReader = new LocalSourceReader(jobFile, () -> {
            throw new IllegalStateException("only files are read");
        });
        job.listSources(StepSource.File.class)
                .forEach(file ->
                        ExternalRowSource.readFile(file, null, Variables.ofZone(job.zone()), sourceReader, row -> {}));
    }

    private static void printResult(CheckResult result) {
        if (result.error() != null) {
            Terminal.OUT.flush();
            Terminal.printStderr(result.error());
            return;
        }
        ZoneId zone = ZoneId.of(requireNonNull(result.zone()));
        Terminal.printLine(result.file() + ": " + result.job() + " is valid; "
                + (result.nextTicks().isEmpty() ? "it has no schedule" : "its next fire times, in " + zone + ":"));
        result.nextTicks().forEach(fireTime -> Terminal.printLine("  " + ValueFormatter.formatTime(fireTime, zone)));
    }
}
