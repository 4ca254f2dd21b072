package dev.fanout.api;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a backfill, or of its dry run.
 *
 * @param job the job's name
 * @param from the start of the range
 * @param to the end of the range
 * @param runs the fire times that needed a run, in order
 */
public record BackfillSummary(String job, Instant from, Instant to, List<FireTime> runs) {
    /**
     * One fire time.
     *
     * @param time its run's {@code $run.time}
     * @param run its run's id, or null if that has not started
     * @param state {@code waiting}, a run's state, or {@code expired} if its run has been cleaned up
     */
    public record FireTime(Instant time, @Nullable Long run, String state) {}

    /** Returns how many fire times have {@code state}. */
    public long countRuns(String state) {
        return runs.stream().filter(run -> run.state().equals(state)).count();
    }

    /** Returns whether no run is active or waiting. */
    public boolean hasEnded() {
        return countRuns("waiting") + countRuns("running") == 0;
    }

    /** Returns whether the run of every fire time has succeeded. */
    public boolean hasSucceeded() {
        return countRuns("succeeded") == runs.size();
    }
}
