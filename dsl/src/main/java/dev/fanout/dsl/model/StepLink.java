package dev.fanout.dsl.model;

/**
 * Where a step is in its job's tree.
 *
 * @param parentIndex the index of the step for whose rows it runs, or -1 for the first step
 */
public record StepLink(int parentIndex, Trigger trigger) {
    /** When a step runs for a row of its parent. */
    public enum Trigger {
        /** As soon as the row exists. */
        ROW,
        /** When every task below the row has succeeded or been skipped. */
        CHILDREN_SUCCEEDED,
        /** When every task below the row has ended, in whichever state. */
        CHILDREN_ENDED
    }
}
