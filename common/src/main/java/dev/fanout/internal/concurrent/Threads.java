package dev.fanout.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Utilities for named daemon threads, which never prevent JVM exit. */
public final class Threads {
    private Threads() {}

    public static Thread create(String name, Runnable body) {
        Thread thread = new Thread(body, "fanout-" + name);
        thread.setDaemon(true);
        return thread;
    }

    public static Thread start(String name, Runnable body) {
        Thread thread = create(name, body);
        thread.start();
        return thread;
    }

    /** Returns true if {@code thread} terminated within {@code timeout}. */
    public static boolean join(Thread thread, Duration timeout) {
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, timeout.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return !thread.isAlive();
    }

    /** Sleeps for {@code duration}. If interrupted, restores the interrupt flag and returns false. */
    public static boolean sleep(Duration duration) {
        try {
            TimeUnit.NANOSECONDS.sleep(duration.toNanos());
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
