package dev.fanout.worker.internal.deferral;

/** Signals that a task cannot proceed yet. The task releases its thread and waits without consuming an attempt. */
public final class TaskDeferredException extends RuntimeException {
    private final transient Deferral deferral;

    public TaskDeferredException(Deferral deferral) {
        super("the task is deferred", null, false, false);
        this.deferral = deferral;
    }

    public Deferral getDeferral() {
        return deferral;
    }
}
