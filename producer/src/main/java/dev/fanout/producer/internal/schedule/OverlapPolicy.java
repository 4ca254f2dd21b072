package dev.fanout.producer.internal.schedule;

import dev.fanout.api.RunSummary;
import dev.fanout.producer.internal.run.RunLifecyclePolicy;
import java.util.List;

/** Decides what a due trigger does. It does no I/O. */
final class OverlapPolicy {
    sealed interface Decision {}

    record StartRun() implements Decision {}

    /** The fire time is consumed, and starts no run. */
    record Skip(String reason) implements Decision {}

    /** After downtime a run can be complete but not yet ended. The trigger then stays due, and is not skipped. */
    record Postpone() implements Decision {}

    private OverlapPolicy() {}

    /** {@code activeRuns} are the job's active runs that its schedule has started. */
    static Decision decide(boolean allowsOverlap, boolean isPaused, List<RunSummary> activeRuns) {
        List<RunSummary> blockingRuns = allowsOverlap ? List.of() : activeRuns;
        if (blockingRuns.stream().anyMatch(RunLifecyclePolicy::canEnd)) {
            return new Postpone();
        }
        if (isPaused) {
            return new Skip("the job is paused");
        }
        return blockingRuns.isEmpty()
                ? new StartRun()
                : new Skip("run " + blockingRuns.get(0).id() + " is still active");
    }
}
