package dev.fanout.producer.internal.run;

import dev.fanout.api.RunSummary;
import dev.fanout.store.run.RunState;
import java.time.Instant;

/** Creates run summaries for tests. */
public final class RunSummaries {
    private RunSummaries() {}

    /** Creates run 7, which is planned. */
    public static RunSummary createRun(RunState state, long pending, long dead) {
        return createRun(state, "schedule", true, 10, pending, dead, 0, null);
    }

    static RunSummary createRun(
            RunState state,
            String cause,
            boolean isPlanned,
            long total,
            long pending,
            long dead,
            long dismissed,
            String error) {
        Instant time = Instant.EPOCH;
        return new RunSummary(
                7,
                "job",
                state.getLabel(),
                cause,
                time,
                time,
                isPlanned ? time : null,
                state == RunState.RUNNING ? null : time,
                total,
                pending,
                total - pending - dead - dismissed,
                0,
                dead,
                dismissed,
                0,
                0,
                error);
    }
}
