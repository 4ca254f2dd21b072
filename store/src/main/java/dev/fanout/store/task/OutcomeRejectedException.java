package dev.fanout.store.task;

import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;

/** One outcome of a batch has failed the transaction, which is rolled back. */
public final class OutcomeRejectedException extends StepException {
    private final transient Outcome outcome;

    public OutcomeRejectedException(Outcome outcome, Failure failure) {
        super(failure);
        this.outcome = outcome;
    }

    public Outcome getOutcome() {
        return outcome;
    }
}
