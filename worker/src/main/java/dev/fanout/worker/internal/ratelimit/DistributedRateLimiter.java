package dev.fanout.worker.internal.ratelimit;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.time.Durations;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.RateLimitRepository;
import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.jdbc.Database;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.request.PreparedRequest;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Enforces rate limits, adaptive rates, concurrency limits and Retry-After across the cluster, through the database.
 * Thread-safe.
 */
public final class DistributedRateLimiter implements RateLimiter {
    private static final Logger log = LoggerFactory.getLogger(DistributedRateLimiter.class);

    /**
     * Maximum time that a thread sleeps for its slot. It covers the database round trip and short pauses. It is less
     * than the margin for one second (3%), so slots that a pause clusters together stay within the rate.
     */
    private static final Duration MAX_SLOT_WAIT = Duration.ofMillis(25);

    /** Poll interval for permits released by other workers. A locally released permit is reused immediately. */
    private static final Duration PERMIT_POLL_INTERVAL = Duration.ofMillis(25);

    /** At a shorter slot interval, several slots fit into {@link #MAX_SLOT_WAIT}, and threads reserve them concurrently. */
    private static final Duration MIN_SERIALIZED_INTERVAL = Duration.ofMillis(10);

    private static final Duration RESTRICTION_EXPIRY = Duration.ofSeconds(5);

    private final Database database;
    private final Dispatcher dispatcher;
    private final NanoClock clock;
    private final PermitTracker permits;
    private final DatabaseClock databaseClock = new DatabaseClock();
    private final CircuitStates circuits;

    /** When each job last used a resource that is blocked or slowed. */
    private final Map<DeferralReason.RateLimit, Long> lastRestrictedUseNanos = new ConcurrentHashMap<>();

    /** The end of each known host block and of each wait for a slot, in {@link NanoClock} units. */
    private final Map<DeferralReason, Long> deadlinesByReason = new ConcurrentHashMap<>();

    public DistributedRateLimiter(Database database, Dispatcher dispatcher, CircuitStates circuits, NanoClock clock) {
        this.circuits = circuits;
        this.database = database;
        this.dispatcher = dispatcher;
        this.clock = clock;
        this.permits = new PermitTracker(database);
    }

    @Override
    public void checkAvailability(SlotRequest request) {
        if (deadlinesByReason.isEmpty()) {
            return;
        }
        RateLimitRepository.Share share = resolveShare(request);
        requireDeadlineElapsed(new DeferralReason.HostBlocked(share.resource()), request);
        if (share.isLimited() && !permits.hasIdlePermit(share)) {
            requireDeadlineElapsed(new DeferralReason.RateLimit(share.resource(), share.job()), request);
        }
    }

    /** Returns the request's share, with the adaptive rate if that is lower than the job's own. */
    private RateLimitRepository.Share resolveShare(SlotRequest request) {
        RateLimitRepository.Share share = request.share();
        AdaptiveRate rate = circuits.getState(share.resource()).rate();
        Duration interval = rate.hasLimit() ? Duration.ofNanos((long) (1e9 / rate.perSecond())) : Duration.ZERO;
        boolean isSlowed = interval.compareTo(share.interval()) > 0;
        if (isSlowed || deadlinesByReason.containsKey(new DeferralReason.HostBlocked(share.resource()))) {
            lastRestrictedUseNanos.put(new DeferralReason.RateLimit(share.resource(), share.job()), clock.getNanos());
        }
        return isSlowed
                ? new RateLimitRepository.Share(share.resource(), share.job(), interval, share.concurrency())
                : share;
    }

    /** Returns the blocked and slowed resources that this worker's jobs use or wait for. */
    public List<Restriction> listRestrictions() {
        lastRestrictedUseNanos
                .entrySet()
                .removeIf(use -> clock.hasElapsed(use.getValue(), RESTRICTION_EXPIRY)
                        && !dispatcher.hasParkedTasks(use.getKey())
                        && !dispatcher.hasParkedTasks(
                                new DeferralReason.HostBlocked(use.getKey().resource())));
        return lastRestrictedUseNanos.keySet().stream()
                .flatMap(use -> findRestriction(use.job(), use.resource()).stream())
                .toList();
    }

    private Optional<Restriction> findRestriction(String job, String resource) {
        if (deadlinesByReason.containsKey(new DeferralReason.HostBlocked(resource))) {
            return Optional.of(new Restriction(
                    job,
                    resource,
                    Restriction.State.BLOCKED,
                    resource + " has requested a delay with Retry-After or a rate limit header",
                    0));
        }
        CircuitState state = circuits.getState(resource);
        return Optional.of(state.rate())
                .filter(AdaptiveRate::hasLimit)
                .map(rate -> new Restriction(
                        job,
                        resource,
                        Restriction.State.SLOWED,
                        String.format(
                                Locale.ROOT,
                                "%s is slowed to %.2f attempts per second %s; the last error: %s",
                                resource,
                                rate.perSecond(),
                                rate.hasRamp() ? "while it recovers" : "because it rejects more",
                                state.lastError()),
                        0));
    }

    private void requireDeadlineElapsed(DeferralReason reason, SlotRequest request) {
        Long deadlineNanos = deadlinesByReason.get(reason);
        long remainingNanos = deadlineNanos == null ? 0 : deadlineNanos - clock.getNanos();
        if (remainingNanos > 0) {
            throw request.newDeferredException(reason, Duration.ofNanos(remainingNanos));
        }
    }

    @Override
    public Runnable acquireSlot(SlotRequest request) {
        checkAvailability(request);
        RateLimitRepository.Share share = resolveShare(request);
        if (!share.isLimited()) {
            return () -> {};
        }

        Optional<PermitTracker.Permit> idlePermit =
                share.interval().isZero() ? permits.takeIdlePermit(share) : Optional.empty();
        if (idlePermit.isPresent()) {
            return () -> returnPermit(idlePermit.get());
        }
        if (share.interval().compareTo(MIN_SERIALIZED_INTERVAL) >= 0) {
            claimReservation(request);
        }
        PermitTracker.Permit permit = new PermitTracker.Permit(UUID.randomUUID(), share, clock.getNanos());
        RateLimitRepository.SlotReservation slot = database.queryInTransaction(
                transaction -> RateLimitRepository.reserveSlot(transaction, share, permit.id(), MAX_SLOT_WAIT));
        if (!slot.isGranted()) {
            throw deferRequest(request, slot);
        }
        Threads.sleep(slot.delay().minus(databaseClock.estimateAge(slot.databaseTime(), clock.getNanos())));
        if (share.concurrency() == 0) {
            return () -> {};
        }
        permits.registerPermit(permit);
        return () -> returnPermit(permit);
    }

    /**
     * Defers the request if another thread has just started to reserve a slot. All waiting tasks resume together, and
     * their queries for one slot would load the database and delay the request that gets it.
     */
    private void claimReservation(SlotRequest request) {
        DeferralReason reason = new DeferralReason.RateLimit(
                request.share().resource(), request.share().job());
        long claimNanos = Math.min(request.share().interval().toNanos() * 3 / 4, MAX_SLOT_WAIT.toNanos());
        synchronized (deadlinesByReason) {
            requireDeadlineElapsed(reason, request);
            deadlinesByReason.put(reason, clock.getNanos() + claimNanos);
        }
    }

    private TaskDeferredException deferRequest(SlotRequest request, RateLimitRepository.SlotReservation slot) {
        RateLimitRepository.Share share = request.share();
        if (!slot.remainingBlock().isZero()) {
            recordBlock(share.resource(), slot.remainingBlock());
            return request.newDeferredException(
                    new DeferralReason.HostBlocked(share.resource()), slot.remainingBlock());
        }
        Duration retryDelay = slot.delay().compareTo(MAX_SLOT_WAIT) > 0
                ? slot.delay().minus(MAX_SLOT_WAIT.multipliedBy(3).dividedBy(4))
                : PERMIT_POLL_INTERVAL;
        DeferralReason reason = new DeferralReason.RateLimit(share.resource(), share.job());
        deadlinesByReason.put(reason, clock.getNanos() + retryDelay.toNanos());
        return request.newDeferredException(reason, retryDelay);
    }

    /** A permit past its reuse period is released to all workers, so local tasks are not woken for it. */
    private void returnPermit(PermitTracker.Permit permit) {
        if (!permit.isReusable(clock)) {
            permits.releasePermit(permit);
            return;
        }
        DeferralReason reason = new DeferralReason.RateLimit(
                permit.share().resource(), permit.share().job());
        if (permit.share().interval().isZero() && dispatcher.hasParkedTasks(reason)) {
            permits.retainPermit(permit);
        } else {
            permits.releasePermit(permit);
            deadlinesByReason.remove(reason);
        }
        dispatcher.wakeParkedTasks(reason);
    }

    @Override
    public void blockHost(PreparedRequest request, Duration duration) {
        if (recordBlock(request.getHost(), duration) && !duration.isZero()) {
            log.info(
                    "Host {} requested a delay of {} with Retry-After or a rate limit header",
                    request.getHost(),
                    Durations.format(duration));
        }
        try {
            database.execute(sql -> RateLimitRepository.blockHost(sql, request.getHost(), duration));
        } catch (UnreachableException e) {
            log.debug("Cannot store the block of host {}; it applies only to this worker", request.getHost(), e);
        }
    }

    /** Loads the host blocks set by other workers and renews this worker's permits. Called twice a second. */
    public void refresh() {
        long nowNanos = clock.getNanos();
        deadlinesByReason.values().removeIf(deadlineNanos -> deadlineNanos - nowNanos < 0);
        database.query(RateLimitRepository::getBlockedHosts).forEach(this::recordBlock);
        permits.renewPermits();
    }

    private boolean recordBlock(String host, Duration duration) {
        DeferralReason reason = new DeferralReason.HostBlocked(host);
        boolean isNew = !deadlinesByReason.containsKey(reason);
        deadlinesByReason.merge(
                reason,
                clock.getNanos() + duration.toNanos(),
                (existing, updated) -> existing - updated > 0 ? existing : updated);
        return isNew;
    }
}
