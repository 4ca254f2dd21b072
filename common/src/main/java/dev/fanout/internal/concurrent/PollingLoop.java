package dev.fanout.internal.concurrent;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a background task periodically on one thread, sleeping between iterations and continuing after a failure.
 * A repeated failure is logged once, not once per iteration.
 */
public final class PollingLoop implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(PollingLoop.class);
    private static final Duration DELAY_AFTER_FAILURE = Duration.ofSeconds(1);

    public interface BackgroundTask {
        /** Runs one iteration, and returns the delay before the next. */
        Duration runOnce();
    }

    private final String name;
    private final BackgroundTask task;
    private final Thread thread;
    private final Semaphore wakeUps = new Semaphore(0);
    private volatile boolean closed;

    public PollingLoop(String name, BackgroundTask task) {
        this.name = name;
        this.task = task;
        this.thread = Threads.create(name, this::run);
    }

    /** Creates a loop that sleeps for {@code delay} after every iteration. */
    public static PollingLoop withFixedDelay(Duration delay, String name, Runnable iteration) {
        return new PollingLoop(name, () -> {
            iteration.run();
            return delay;
        });
    }

    public PollingLoop start() {
        thread.start();
        return this;
    }

    /** Ends the current sleep early, or skips the next one if an iteration is in progress. */
    public void wakeUp() {
        wakeUps.release();
    }

    private void run() {
        DeduplicatingErrorLogger errorLogger = new DeduplicatingErrorLogger(log, name);
        while (!closed) {
            Duration delay = DELAY_AFTER_FAILURE;
            try {
                delay = task.runOnce();
                errorLogger.logRecovery();
            } catch (RuntimeException | Error e) {
                if (!closed) {
                    errorLogger.logFailure(e);
                }
            }
            try {
                if (wakeUps.tryAcquire(delay.toNanos(), TimeUnit.NANOSECONDS)) {
                    wakeUps.drainPermits();
                }
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    @Override
    public void close() {
        closeAll(List.of(this));
    }

    /** Stops {@code loops}. Waits one second for iterations in progress, then interrupts those still blocked. */
    public static void closeAll(List<PollingLoop> loops) {
        for (PollingLoop loop : loops) {
            loop.closed = true;
            loop.wakeUp();
        }
        if (!awaitAll(loops)) {
            loops.forEach(loop -> loop.thread.interrupt());
            awaitAll(loops);
        }
    }

    private static boolean awaitAll(List<PollingLoop> loops) {
        long deadline = System.nanoTime() + Duration.ofSeconds(1).toNanos();
        return loops.stream()
                .allMatch(loop -> Threads.join(loop.thread, Duration.ofNanos(deadline - System.nanoTime())));
    }
}
