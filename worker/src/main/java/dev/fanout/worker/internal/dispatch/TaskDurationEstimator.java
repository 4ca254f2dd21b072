package dev.fanout.worker.internal.dispatch;

/** Estimates the recent mean duration of a job's tasks on this worker, including time spent in running tasks. */
final class TaskDurationEstimator {
    /** The history is reset if a busy pool finishes no task for this long and for 10 times the mean duration. */
    private static final double STALL_THRESHOLD_SECONDS = 0.25;

    private final int threads;
    private double busySeconds;
    private double finishedCount;
    private int runningCount;
    private long lastUpdateNanos;
    private long stallStartNanos;

    TaskDurationEstimator(int threads) {
        this.threads = threads;
    }

    void recordStart(long nowNanos) {
        accumulateBusyTime(nowNanos);
        if (!isBusy()) {
            stallStartNanos = nowNanos;
        }
        runningCount++;
    }

    /** Records that a task released its thread. {@code hasFinished} is false if it was parked. */
    void recordStop(boolean hasFinished, long nowNanos) {
        accumulateBusyTime(nowNanos);
        double stallSeconds = getStallSeconds(nowNanos);
        if (stallSeconds > Math.max(STALL_THRESHOLD_SECONDS, 10 * getMeanSeconds())) {
            // Thousands of short tasks would otherwise outweigh the long ones for a long time.
            busySeconds = runningCount * stallSeconds;
            finishedCount = 0;
        }
        stallStartNanos = nowNanos;
        runningCount--;
        finishedCount += hasFinished ? 1 : 0;
        // Halve the history once it has 1 busy second and 4 tasks per thread, or 100 tasks per thread.
        if ((busySeconds >= threads && finishedCount >= 4 * threads) || finishedCount >= 100 * threads) {
            busySeconds /= 2;
            finishedCount /= 2;
        }
    }

    int getRunningCount() {
        return runningCount;
    }

    /** Returns 0 until a task has finished or the first tasks have run for 1 second. */
    double estimateTaskSeconds(long nowNanos) {
        accumulateBusyTime(nowNanos);
        return finishedCount == 0 && busySeconds < runningCount
                ? 0
                : Math.max(getMeanSeconds(), getStallSeconds(nowNanos));
    }

    private double getMeanSeconds() {
        return busySeconds / Math.max(1, finishedCount + runningCount / 2.0);
    }

    /** Returns the seconds for which at least half of the threads have been busy without any task stopping. */
    private double getStallSeconds(long nowNanos) {
        return isBusy() ? (nowNanos - stallStartNanos) / 1e9 : 0;
    }

    private boolean isBusy() {
        return 2 * runningCount >= threads;
    }

    private void accumulateBusyTime(long nowNanos) {
        busySeconds += runningCount * ((nowNanos - lastUpdateNanos) / 1e9);
        lastUpdateNanos = nowNanos;
    }
}
