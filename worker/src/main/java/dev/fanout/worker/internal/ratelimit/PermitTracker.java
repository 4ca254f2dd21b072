package dev.fanout.worker.internal.ratelimit;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.RateLimitRepository;
import dev.fanout.store.jdbc.Database;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks this worker's concurrency permits. While local tasks wait for a host, a permit is reused without a database
 * round trip, but only for a limited period, so that other workers are not starved. Thread-safe.
 */
final class PermitTracker {
    private static final Logger log = LoggerFactory.getLogger(PermitTracker.class);
    private static final Duration MAX_REUSE_TIME = Duration.ofSeconds(1);

    /** {@code share} has the limits under which the permit was granted. */
    record Permit(UUID id, RateLimitRepository.Share share, long acquiredAtNanos) {
        boolean isReusable(NanoClock clock) {
            return !clock.hasElapsed(acquiredAtNanos, MAX_REUSE_TIME);
        }
    }

    private final Database database;
    private final Set<Permit> acquiredPermits = ConcurrentHashMap.newKeySet();
    private final Set<Permit> idlePermits = ConcurrentHashMap.newKeySet();

    PermitTracker(Database database) {
        this.database = database;
    }

    void registerPermit(Permit permit) {
        acquiredPermits.add(permit);
    }

    void retainPermit(Permit permit) {
        idlePermits.add(permit);
    }

    boolean hasIdlePermit(RateLimitRepository.Share share) {
        return streamIdlePermits(share).findAny().isPresent();
    }

    Optional<Permit> takeIdlePermit(RateLimitRepository.Share share) {
        return streamIdlePermits(share).filter(idlePermits::remove).findFirst();
    }

    private Stream<Permit> streamIdlePermits(RateLimitRepository.Share share) {
        return idlePermits.stream().filter(permit -> permit.share().equals(share));
    }

    void releasePermit(Permit permit) {
        acquiredPermits.remove(permit);
        // After an attempt timeout the thread's interrupt flag is set, which would make connection acquisition fail.
        boolean wasInterrupted = Thread.interrupted();
        try {
            database.executeInTransaction(transaction -> RateLimitRepository.releasePermit(
                    transaction, permit.share().resource(), permit.id()));
        } catch (UnreachableException e) {
            log.debug(
                    "Cannot release a permit for {}; it will expire",
                    permit.share().resource(),
                    e);
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Releases idle permits and renews the others. */
    void renewPermits() {
        List.copyOf(idlePermits).stream().filter(idlePermits::remove).forEach(this::releasePermit);
        if (!acquiredPermits.isEmpty()) {
            database.executeInTransaction(transaction -> RateLimitRepository.renewPermits(
                    transaction, acquiredPermits.stream().map(Permit::id).toList()));
        }
    }
}
