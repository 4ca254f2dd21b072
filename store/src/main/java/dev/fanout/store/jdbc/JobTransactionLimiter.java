package dev.fanout.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.time.NanoClock;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;

/**
 * Shares a process's connections among the jobs that plan runs or store outcomes. A job has one such transaction at a
 * time. Quick transactions share a few slots. A transaction that has lasted a second moves to a slow slot, and its
 * job's next transaction needs one from the start, so slow jobs cannot delay quick ones. Thread-safe.
 */
public final class JobTransactionLimiter {
    static final int QUICK_SLOTS = 8;
    static final int SLOW_SLOTS = 24;
    static final Duration SLOW_THRESHOLD = Duration.ofSeconds(1);

    private static final long RECHECK_INTERVAL_MILLIS = 100;

    private final NanoClock clock;
    private final Map<String, Long> startNanosByJob = new HashMap<>();
    private final Set<String> slowJobs = new HashSet<>();
    private final Set<String> waitingJobs = new LinkedHashSet<>();

    public JobTransactionLimiter(NanoClock clock) {
        this.clock = clock;
    }

    /**
     * Returns false if {@code job} has a slot already, or if none is free for it. A job that waits in
     * {@link #runWithSlot} goes first.
     */
    public synchronized boolean tryAcquireSlot(String job) {
        startNanosByJob.keySet().forEach(this::markIfSlow);
        boolean isSlow = slowJobs.contains(job);
        long slowCount =
                startNanosByJob.keySet().stream().filter(slowJobs::contains).count();
        boolean hasFreeSlot = startNanosByJob.size() < QUICK_SLOTS + SLOW_SLOTS
                && (isSlow ? slowCount < SLOW_SLOTS : startNanosByJob.size() - slowCount < QUICK_SLOTS);
        boolean isNext = waitingJobs.stream()
                .filter(other -> slowJobs.contains(other) == isSlow)
                .findFirst()
                .orElse(job)
                .equals(job);
        return hasFreeSlot && isNext && startNanosByJob.putIfAbsent(job, clock.getNanos()) == null;
    }

    private void markIfSlow(String job) {
        if (clock.hasElapsed(requireNonNull(startNanosByJob.get(job)), SLOW_THRESHOLD)) {
            slowJobs.add(job);
        }
    }

    public synchronized void releaseSlot(String job) {
        slowJobs.remove(job);
        markIfSlow(job);
        startNanosByJob.remove(job);
        notifyAll();
    }

    /**
     * Waits for a slot, in the order of arrival, and runs {@code transaction}. An interrupt causes a
     * {@link CancellationException}.
     */
    public void runWithSlot(String job, Runnable transaction) {
        awaitSlot(job);
        try {
            transaction.run();
        } finally {
            releaseSlot(job);
        }
    }

    private synchronized void awaitSlot(String job) {
        waitingJobs.add(job);
        try {
            while (!tryAcquireSlot(job)) {
                wait(RECHECK_INTERVAL_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted while job " + job + " was waiting for a connection");
        } finally {
            waitingJobs.remove(job);
            notifyAll();
        }
    }

    public synchronized boolean isWaiting(String job) {
        return waitingJobs.contains(job);
    }
}
