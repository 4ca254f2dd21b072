package dev.fanout.worker.internal.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.json.Json;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.CircuitRepository;
import dev.fanout.store.jdbc.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This worker's copy of the restricted circuits, and its attempts that the database does not have yet. Thread-safe. */
public final class CircuitStates {
    private static final Logger log = LoggerFactory.getLogger(CircuitStates.class);
    private static final Duration CLEANUP_INTERVAL = Duration.ofMinutes(10);
    private static final int MAX_UPDATE_ATTEMPTS = 3;

    private interface Transition {
        CircuitState applyTo(CircuitState state, long nowMillis);
    }

    private final Database database;
    private final NanoClock clock;
    private final Map<String, CircuitState> statesByResource = new ConcurrentHashMap<>();
    private final Map<String, AttemptCounts> unreportedCounts = new ConcurrentHashMap<>();
    private volatile long clockOffsetMillis;
    private long lastCleanupNanos;

    public CircuitStates(Database database, NanoClock clock) {
        this.database = database;
        this.clock = clock;
        this.lastCleanupNanos = clock.getNanos();
        this.clockOffsetMillis = System.currentTimeMillis() - clock.getNanos() / 1_000_000;
    }

    CircuitState getState(String resource) {
        return statesByResource.getOrDefault(resource, CircuitState.CLOSED);
    }

    /** Estimates the database's time. */
    long getNowMillis() {
        return clock.getNanos() / 1_000_000 + clockOffsetMillis;
    }

    /** Does no I/O. If this worker alone has enough failures, its copy opens at once. */
    void recordAttempt(String resource, AttemptCounts attempt) {
        AttemptCounts counts = unreportedCounts.merge(resource, attempt, AttemptCounts::append);
        if (counts.consecutiveFailureCount() >= CircuitState.FAILURE_THRESHOLD
                && !getState(resource).hasOpened()) {
            statesByResource.put(resource, CircuitState.CLOSED.recordAttempts(counts, getNowMillis()));
        }
    }

    /** Returns true for one caller in the cluster each time that a probe is due. */
    boolean tryStartProbe(String resource) {
        Transition transition =
                (state, nowMillis) -> state.allowsProbe(nowMillis) ? state.startProbe(nowMillis) : state;
        return getState(resource).allowsProbe(getNowMillis())
                && applyTransitions(new HashMap<>(Map.of(resource, transition)));
    }

    /** Reports this worker's attempts, and loads the states. One thread calls it, twice a second. */
    public void refreshStates(boolean hasActiveJobs) {
        if (!hasActiveJobs && unreportedCounts.isEmpty() && statesByResource.isEmpty()) {
            return;
        }
        Map<String, Transition> transitions = new HashMap<>();
        for (String resource : List.copyOf(unreportedCounts.keySet())) {
            AttemptCounts counts = requireNonNull(unreportedCounts.remove(resource));
            transitions.put(resource, (state, nowMillis) -> state.recordAttempts(counts, nowMillis));
        }
        int attemptCount = 0;
        do {
            applyTransitions(transitions);
        } while (!transitions.isEmpty() && ++attemptCount < MAX_UPDATE_ATTEMPTS);
        if (clock.hasElapsed(lastCleanupNanos, CLEANUP_INTERVAL)) {
            lastCleanupNanos = clock.getNanos();
            database.execute(CircuitRepository::deleteExpiredEntries);
        }
    }

    /** Returns true if a state has changed. It leaves in {@code transitions} those that another worker has preceded. */
    private synchronized boolean applyTransitions(Map<String, Transition> transitions) {
        CircuitRepository.Snapshot snapshot =
                database.query(sql -> CircuitRepository.loadSnapshot(sql, transitions.keySet()));
        clockOffsetMillis = snapshot.nowMillis() - clock.getNanos() / 1_000_000;
        Map<String, CircuitState> states = new HashMap<>();
        Map<String, Long> versions = new HashMap<>();
        for (CircuitRepository.Entry entry : snapshot.entries()) {
            versions.put(entry.resource(), entry.version());
            if (entry.state() != null) {
                states.put(
                        entry.resource(),
                        Json.getMapper().convertValue(Json.parseStored(entry.state()), CircuitState.class));
            }
        }
        List<CircuitRepository.Entry> changes = new ArrayList<>();
        for (String resource : List.copyOf(transitions.keySet())) {
            CircuitState previous = states.getOrDefault(resource, CircuitState.CLOSED);
            CircuitState next = requireNonNull(transitions.get(resource)).applyTo(previous, snapshot.nowMillis());
            if (next.equals(previous)) {
                transitions.remove(resource);
            } else {
                states.put(resource, next);
                changes.add(new CircuitRepository.Entry(
                        resource,
                        versions.getOrDefault(resource, 0L),
                        next.restrictsAttempts(),
                        Json.write(Json.toTree(next))));
            }
        }
        List<String> changedResources =
                changes.isEmpty() ? List.of() : database.query(sql -> CircuitRepository.replaceEntries(sql, changes));
        changedResources.forEach(transitions::remove);
        replaceCopies(states);
        return !changedResources.isEmpty();
    }

    private void replaceCopies(Map<String, CircuitState> states) {
        statesByResource.keySet().stream()
                .toList()
                .forEach(resource -> states.putIfAbsent(resource, CircuitState.CLOSED));
        states.forEach((resource, state) -> {
            AttemptCounts unreported = unreportedCounts.get(resource);
            if (unreported != null && unreported.consecutiveFailureCount() >= CircuitState.FAILURE_THRESHOLD) {
                return;
            }
            if (getState(resource).hasOpened() && !state.hasOpened()) {
                log.info("The circuit breaker of {} is closed", resource);
            }
            statesByResource.compute(resource, (unused, previous) -> state.restrictsAttempts() ? state : null);
        });
    }
}
