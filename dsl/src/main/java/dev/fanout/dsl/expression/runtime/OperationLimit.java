package dev.fanout.dsl.expression.runtime;

import dev.fanout.dsl.error.LimitException;
import java.util.concurrent.CancellationException;

/**
 * Limits the operation count of the evaluation on this thread, and checks for interruption, which jackson-jq does not.
 */
public final class OperationLimit {
    /** The most values that one expression may yield. */
    public static final int MAX_VALUES = 1_000_000;

    private static final int MAX_OPERATIONS = 20_000_000;
    private static final ThreadLocal<OperationLimit> CURRENT = ThreadLocal.withInitial(OperationLimit::new);

    private int operationCount;

    private OperationLimit() {}

    public static void reset() {
        CURRENT.get().operationCount = 0;
    }

    public static void recordOperation() {
        if (++CURRENT.get().operationCount > MAX_OPERATIONS) {
            throw new LimitException("an expression", MAX_OPERATIONS, "operations");
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("the evaluation was interrupted");
        }
    }
}
