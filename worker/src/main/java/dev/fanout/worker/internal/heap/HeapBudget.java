package dev.fanout.worker.internal.heap;

import dev.fanout.internal.time.NanoClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Bounds the heap that large bodies, inputs and unstored outputs occupy. One job may use three quarters of the budget,
 * and a waiting job that uses the least goes first. Thread-safe.
 */
public final class HeapBudget {
    /** All workers of a JVM share half of its heap. */
    public static final HeapBudget SHARED = new HeapBudget(Runtime.getRuntime().maxMemory() / 2, NanoClock.SYSTEM);

    /** Smaller contents are not counted, because the thread count bounds their sum. */
    public static final int MIN_COUNTED_BYTES = 64 << 10;

    /** A wait ends without a reservation if the awaited bytes are not released for this long, as when a table is locked. */
    static final Duration RELEASE_TIMEOUT = Duration.ofMinutes(1);

    private static final long RECHECK_INTERVAL_MILLIS = 200;

    private static final class Waiter {
        final Account account;
        final long bytes;

        Waiter(Account account, long bytes) {
            this.account = account;
            this.bytes = bytes;
        }
    }

    private final long capacityBytes;
    private final NanoClock clock;
    private final List<Waiter> waiters = new ArrayList<>();
    private long usedBytes;
    private long releaseCount;

    HeapBudget(long capacityBytes, NanoClock clock) {
        this.capacityBytes = capacityBytes;
        this.clock = clock;
    }

    /** One job's share of the budget. */
    public final class Account {
        private long accountBytes;
        private long accountReleaseCount;
        private boolean closed;

        /**
         * Waits for {@code bytes}, or for a job's whole share if that is less. Returns the reserved amount, or 0 after
         * a timeout or an interrupt.
         */
        public long reserveBytes(long bytes) {
            return awaitReservation(new Waiter(this, Math.min(bytes, getJobLimit())));
        }

        /** Counts {@code bytes} that are allocated already, without waiting. A negative amount releases them. */
        public void addBytes(long bytes) {
            updateUsage(this, bytes);
        }

        /** Releases everything, including outputs that will never be stored. */
        public void close() {
            synchronized (HeapBudget.this) {
                updateUsage(this, -accountBytes);
                closed = true;
            }
        }
    }

    public Account openAccount() {
        return new Account();
    }

    private long getJobLimit() {
        return capacityBytes / 4 * 3;
    }

    private synchronized void updateUsage(Account account, long bytes) {
        if (account.closed) {
            return;
        }
        account.accountBytes += bytes;
        usedBytes += bytes;
        if (bytes < 0) {
            account.accountReleaseCount++;
            releaseCount++;
            notifyAll();
        }
    }

    private synchronized long awaitReservation(Waiter waiter) {
        waiters.add(waiter);
        try {
            long observedReleaseCount = -1;
            long sinceNanos = 0;
            while (!mayReserve(waiter)) {
                long currentReleaseCount =
                        waiter.account.accountBytes > 0 ? waiter.account.accountReleaseCount : releaseCount;
                if (currentReleaseCount != observedReleaseCount) {
                    observedReleaseCount = currentReleaseCount;
                    sinceNanos = clock.getNanos();
                } else if (clock.hasElapsed(sinceNanos, RELEASE_TIMEOUT)) {
                    return 0;
                }
                wait(RECHECK_INTERVAL_MILLIS);
            }
            updateUsage(waiter.account, waiter.bytes);
            return waiter.bytes;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return 0;
        } finally {
            waiters.remove(waiter);
            notifyAll();
        }
    }

    /**
     * A job that needs at most an eighth of the budget does not wait for its turn, so it is not held up by a larger
     * request.
     */
    private boolean mayReserve(Waiter waiter) {
        Set<Account> visitedAccounts = new HashSet<>();
        List<Waiter> candidates = waiters.stream()
                .filter(other ->
                        visitedAccounts.add(other.account) && other.account.accountBytes + other.bytes <= getJobLimit())
                .toList();
        return candidates.contains(waiter)
                && usedBytes + waiter.bytes <= capacityBytes
                && (waiter.account.accountBytes + waiter.bytes <= capacityBytes / 8
                        || Collections.min(candidates, Comparator.comparingLong(other -> other.account.accountBytes))
                                .equals(waiter));
    }

    synchronized int getWaiterCount() {
        return waiters.size();
    }
}
