package dev.fanout.internal.concurrent;

import java.util.Collection;
import java.util.function.Consumer;

/** Applies an action to each of several jobs, so that a failure for one job does not block the others. */
public final class IsolatedIteration {
    private IsolatedIteration() {}

    /** Calls {@code action} for every element of {@code jobs}, then rethrows the first failure. */
    public static <J> void runForEach(Collection<J> jobs, Consumer<J> action) {
        RuntimeException firstFailure = null;
        for (J job : jobs) {
            try {
                action.accept(job);
            } catch (RuntimeException e) {
                firstFailure = firstFailure == null ? e : firstFailure;
            }
        }
        if (firstFailure != null) {
            throw firstFailure;
        }
    }
}
