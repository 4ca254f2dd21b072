package dev.fanout.worker.internal.ratelimit;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.time.Durations;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.request.JobLimits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops the attempts on a host or a Java step while nearly all of them fail, except for single probes. Waiting tasks use
 * no attempt and no thread. Thread-safe.
 */
public final class CircuitBreaker {
    private static final Logger log = LoggerFactory.getLogger(CircuitBreaker.class);
    private static final Duration RECHECK_INTERVAL = Duration.ofMillis(500);
    private static final Duration WAIT_EXPIRY = Duration.ofSeconds(5);

    /** Longer than the delay of the parked tasks that a failed probe returns, so that one of those is the next probe. */
    private static final Duration FAILED_TASK_DELAY = Duration.ofSeconds(2);

    /** An attempt that the breaker has admitted. */
    public record Admission(String resource, Kind kind) {
        /** Why the attempt was admitted. */
        public enum Kind {
            CLOSED,
            PROBE,
            /** The circuit is open, but the task is among the last of its run. */
            EXEMPT
        }
    }

    private record WaitingRun(RunContext run, long lastWaitNanos) {}

    private final CircuitStates states;
    private final Database database;
    private final Dispatcher dispatcher;
    private final NanoClock clock;
    private final Map<DeferralReason.CircuitOpen, WaitingRun> waitingRuns = new ConcurrentHashMap<>();
    private volatile Set<Long> nearlyCompleteRunIds = Set.of();

    public CircuitBreaker(CircuitStates states, Database database, Dispatcher dispatcher, NanoClock clock) {
        this.states = states;
        this.database = database;
        this.dispatcher = dispatcher;
        this.clock = clock;
    }

    /**
     * Admits an attempt of a task of {@code run}, or throws a {@link TaskDeferredException}. One that resumes after a
     * redirect has been admitted before.
     */
    public Admission admitAttempt(String resource, RunContext run, boolean isResumed) {
        CircuitState state = states.getState(resource);
        if (!state.hasOpened()) {
            return new Admission(resource, Admission.Kind.CLOSED);
        }
        DeferralReason.CircuitOpen reason = new DeferralReason.CircuitOpen(resource, run.id());
        if (waitingRuns.put(reason, new WaitingRun(run, clock.getNanos())) == null) {
            log.warn("Run {} of {} waits, because {}", run.id(), run.job().name(), describeOutage(resource, state));
        }
        if (!state.failsAsHost() && nearlyCompleteRunIds.contains(run.id())) {
            return new Admission(resource, Admission.Kind.EXEMPT);
        }
        if (isResumed || states.tryStartProbe(resource)) {
            return new Admission(resource, Admission.Kind.PROBE);
        }
        throw new TaskDeferredException(
                new Deferral(reason, RECHECK_INTERVAL, null, JobLimits.findOutageReturnInterval(run.job())));
    }

    /** Counts {@code outcome}, and returns it or, if it failed while the circuit is open, a deferral. It does no I/O. */
    public Outcome recordOutcome(Admission admission, Outcome outcome) {
        Failure failure = outcome.failure();
        String resource = admission.resource();
        if (failure == null || !failure.isRetryable() || !failure.code().mayBeOutage()) {
            states.recordAttempt(resource, AttemptCounts.ofSuccess(admission.kind() != Admission.Kind.CLOSED));
            return outcome;
        }
        states.recordAttempt(
                resource, AttemptCounts.ofFailure(failure, outcome.task().attempts() == 0));
        if (admission.kind() == Admission.Kind.PROBE) {
            // The buffered tasks may be a range that always fails, so the next probe comes from further in the backlog.
            dispatcher.returnParkedTasks(new DeferralReason.CircuitOpen(
                    resource, outcome.task().run().id()));
        }
        boolean isOutage = admission.kind() == Admission.Kind.PROBE
                || (admission.kind() == Admission.Kind.CLOSED
                        && states.getState(resource).hasOpened());
        return isOutage ? Outcome.deferred(outcome.task(), FAILED_TASK_DELAY) : outcome;
    }

    /**
     * Aborts the runs that have waited for their {@code max_downtime}, and finds the nearly complete ones. Called twice
     * a second.
     */
    public void checkWaitingRuns() {
        waitingRuns.values().removeIf(waiting -> clock.hasElapsed(waiting.lastWaitNanos(), WAIT_EXPIRY));
        Set<Long> runIds = new HashSet<>();
        waitingRuns.forEach((reason, waiting) -> {
            CircuitState state = states.getState(reason.resource());
            if (state.hasOpened() && waiting.run().cause() != RunCause.QUEUE) {
                runIds.add(reason.runId());
                enforceMaxDowntime(waiting.run(), reason.resource(), state);
            }
        });
        runIds.removeIf(id -> !isNearlyComplete(database.query(sql -> RunRepository.getRun(sql, id))));
        nearlyCompleteRunIds = runIds;
    }

    private void enforceMaxDowntime(RunContext run, String resource, CircuitState state) {
        Duration maxDowntime = run.job().maxDowntime();
        if (states.getNowMillis() - state.openedAtMillis() > maxDowntime.toMillis()) {
            String reason = "%s has failed for longer than max_downtime (%s); the last error: %s"
                    .formatted(resource, Durations.format(maxDowntime), state.lastError());
            database.execute(sql -> RunUpdates.abortOldRun(sql, run.id(), maxDowntime, reason));
        }
    }

    /** If a run's last tasks always fail, no probe can close the circuit, so those tasks must use their attempts. */
    private static boolean isNearlyComplete(RunSummary run) {
        return run.pending() <= Math.max(100, run.total() / 100) && run.pending() < run.total() - run.pending();
    }

    private static String describeOutage(String resource, CircuitState state) {
        return "the circuit breaker of " + resource + " is open; the last error: " + state.lastError();
    }

    public List<Restriction> listRestrictions() {
        List<Restriction> restrictions = new ArrayList<>();
        waitingRuns.forEach((reason, waiting) -> {
            CircuitState state = states.getState(reason.resource());
            if (state.hasOpened() && (state.failsAsHost() || !nearlyCompleteRunIds.contains(reason.runId()))) {
                restrictions.add(new Restriction(
                        waiting.run().job().name(),
                        reason.resource(),
                        Restriction.State.OPEN,
                        describeOutage(reason.resource(), state),
                        (states.getNowMillis() - state.openedAtMillis()) / 1_000));
            }
        });
        return restrictions;
    }
}
