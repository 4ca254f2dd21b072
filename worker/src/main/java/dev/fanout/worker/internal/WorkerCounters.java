package dev.fanout.worker.internal;

import static java.util.Objects.requireNonNull;

import dev.fanout.store.task.Outcome;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Cumulative counts of outcomes and invalid messages since the worker started. */
public final class WorkerCounters {
    private final Map<Outcome.Kind, LongAdder> outcomeCounts = new EnumMap<>(Outcome.Kind.class);
    private final LongAdder invalidMessageCount = new LongAdder();

    public WorkerCounters() {
        for (Outcome.Kind kind : Outcome.Kind.values()) {
            outcomeCounts.put(kind, new LongAdder());
        }
    }

    public void recordOutcome(Outcome outcome) {
        requireNonNull(outcomeCounts.get(outcome.kind())).increment();
    }

    public long getOutcomeCount(Outcome.Kind kind) {
        return requireNonNull(outcomeCounts.get(kind)).sum();
    }

    /** Counts a message that is not a valid task message, and returns the new total. */
    public long recordInvalidMessage() {
        invalidMessageCount.increment();
        return getInvalidMessageCount();
    }

    public long getInvalidMessageCount() {
        return invalidMessageCount.sum();
    }
}
