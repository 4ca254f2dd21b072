package dev.fanout.worker.internal.dispatch;

import java.time.Duration;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The single lock that guards all of a worker's job queues. */
final class DispatchLock {
    private final ReentrantLock lock = new ReentrantLock();

    Condition createCondition() {
        return lock.newCondition();
    }

    <T> T callLocked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void runLocked(Runnable action) {
        callLocked(() -> {
            action.run();
            return true;
        });
    }

    /** Returns true if {@code condition} became true within {@code timeout}. It is tested after each {@code signal}. */
    boolean awaitCondition(Condition signal, BooleanSupplier condition, Duration timeout) {
        return callLocked(() -> {
            long remainingNanos = timeout.toNanos();
            while (!condition.getAsBoolean() && remainingNanos > 0) {
                remainingNanos = awaitSignal(signal, remainingNanos);
            }
            return condition.getAsBoolean();
        });
    }

    /** Returns the remaining nanoseconds. An interrupt, which a handler may have left, is treated as a spurious wakeup. */
    @SuppressWarnings("WaitNotInLoop") // Each caller's loop rechecks its condition.
    static long awaitSignal(Condition signal, long nanos) {
        try {
            return signal.awaitNanos(nanos);
        } catch (InterruptedException e) {
            return nanos;
        }
    }
}
