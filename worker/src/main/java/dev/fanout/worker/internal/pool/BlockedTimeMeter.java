package dev.fanout.worker.internal.pool;

import java.lang.management.ManagementFactory;
import java.time.Duration;

/**
 * Measures how long a thread has ignored an interrupt. Time in which the thread or its process had no CPU does not
 * count. Only the watchdog calls it.
 */
final class BlockedTimeMeter {
    /** A runnable thread that used less CPU time since the last sample is blocked in I/O. */
    private static final long MIN_COMPUTING_NANOS = 1_000_000;

    private final Thread thread;
    private long lastCpuNanos;
    private long blockedNanos;

    BlockedTimeMeter(Thread thread) {
        this.thread = thread;
        this.lastCpuNanos = getCpuNanos();
    }

    /**
     * Adds {@code sampleInterval} if the thread is waiting, or else the CPU time that it has used, and returns the
     * total.
     */
    Duration recordSample(Duration sampleInterval) {
        long usedNanos = getCpuNanos() - lastCpuNanos;
        lastCpuNanos += usedNanos;
        blockedNanos += thread.getState() == Thread.State.RUNNABLE && usedNanos > MIN_COMPUTING_NANOS
                ? usedNanos
                : sampleInterval.toNanos();
        return Duration.ofNanos(blockedNanos);
    }

    @SuppressWarnings("deprecation") // Java 17 has no Thread.threadId.
    private long getCpuNanos() {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
    }
}
