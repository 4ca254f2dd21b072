package dev.fanout.store.run;

import dev.fanout.api.RunSummary;
import java.util.Locale;

/** The state of a run, and the legal transitions between states. */
public enum RunState {
    RUNNING,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    public static RunState of(RunSummary run) {
        return valueOf(run.state().toUpperCase(Locale.ROOT));
    }

    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** A run that has succeeded becomes active again only by a retry of the dead tasks that it tolerated. */
    public boolean canTransitionTo(RunState target) {
        return switch (this) {
            case RUNNING -> target != RUNNING;
            case FAILED, SUCCEEDED -> target == RUNNING;
            case CANCELLED -> false;
        };
    }
}
