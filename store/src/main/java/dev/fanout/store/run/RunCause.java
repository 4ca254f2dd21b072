package dev.fanout.store.run;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSequence;
import java.util.Locale;
import java.util.Optional;

/** What started a run. */
public enum RunCause {
    SCHEDULE,
    MANUAL,
    BACKFILL,
    APPLICATION,
    QUEUE,
    REPLAY,
    ON_SUCCESS,
    ON_FAILURE;

    public static RunCause of(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT));
    }

    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }

    public StepSequence getSteps(JobDefinition job) {
        return switch (this) {
            case ON_SUCCESS -> job.onSuccess();
            case ON_FAILURE -> job.onFailure();
            default -> job.steps();
        };
    }

    /** Returns the hook that a run with the final {@code state} starts, if its job defines one. */
    public Optional<RunCause> findHook(RunState state) {
        if (this != SCHEDULE && this != MANUAL && this != BACKFILL) {
            return Optional.empty();
        }
        return switch (state) {
            case SUCCEEDED -> Optional.of(ON_SUCCESS);
            case FAILED -> Optional.of(ON_FAILURE);
            case RUNNING, CANCELLED -> Optional.empty();
        };
    }

    public boolean isHook() {
        return this == ON_SUCCESS || this == ON_FAILURE;
    }
}
