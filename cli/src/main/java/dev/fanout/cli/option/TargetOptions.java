package dev.fanout.cli.option;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.producer.internal.admin.ReportService;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The run or the single task that a command acts on. */
public final class TargetOptions {
    @Parameters(
            paramLabel = "RUN",
            arity = "0..1",
            description = "The run's id, as fanout runs shows it. With --key, a job's name.")
    private @Nullable String target;

    @Option(
            names = "--task",
            paramLabel = "ID",
            description = "Act on one task, at once, even while its run is active.")
    private @Nullable Long taskId;

    @Option(names = "--key", paramLabel = "KEY", description = "Act on the job's task that was enqueued with this key.")
    private @Nullable String key;

    /** Returns the run, or empty if the target is a task. */
    public OptionalLong findRunId() {
        if ((target == null) == (taskId == null) || (taskId != null && key != null)) {
            throw new BadInputException("specify one of RUN, --task ID, or JOB --key KEY");
        }
        return target == null || key != null
                ? OptionalLong.empty()
                : OptionalLong.of(IdArguments.parseId("run", target, "--key"));
    }

    /** Call it only if {@link #findRunId} is empty. */
    public long getTaskId(ReportService reportService) {
        return taskId != null ? taskId : reportService.getTaskId(requireNonNull(target), requireNonNull(key));
    }
}
