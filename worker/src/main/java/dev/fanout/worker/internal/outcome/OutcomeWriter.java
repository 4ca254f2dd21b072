package dev.fanout.worker.internal.outcome;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.concurrent.Backoff;
import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.concurrent.FailureStreak;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.OutcomeRejectedException;
import dev.fanout.worker.internal.WorkerCounters;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import dev.fanout.worker.internal.dispatch.JobQueue;
import dev.fanout.worker.internal.retry.RetryPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores one job's outcomes in batches. Outages and lock contention are retried without consuming an attempt. On any other
 * failure, the batch is bisected to find the task that causes it. One thread runs it; any thread may query or close it.
 */
public final class OutcomeWriter implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(OutcomeWriter.class);

    private final JobQueue jobQueue;
    private final Consumer<List<Outcome>> store;
    private final WorkerCounters counters;
    private final NanoClock clock;
    private final DeduplicatingErrorLogger errorLogger;
    private final FailureLogger failureLogger;
    private final FailureStreak failures;
    private volatile boolean closed;

    /** {@code store} stores outcomes of one run in one transaction, as {@link OutcomeStore} does. */
    public OutcomeWriter(
            String job, JobQueue jobQueue, Consumer<List<Outcome>> store, WorkerCounters counters, NanoClock clock) {
        this.jobQueue = jobQueue;
        this.store = store;
        this.counters = counters;
        this.clock = clock;
        this.failures = new FailureStreak(clock);
        this.errorLogger = new DeduplicatingErrorLogger(log, "storing the outcomes of " + job);
        this.failureLogger = new FailureLogger(clock);
    }

    public void runUntilClosed() {
        while (!closed) {
            runOnce(Duration.ofSeconds(1));
        }
    }

    /** Waits up to {@code timeout} for finished tasks, stores their outcomes, and releases them. */
    public void runOnce(Duration timeout) {
        Map<RunContext.Key, List<InFlightTask>> tasksByRun = new LinkedHashMap<>();
        for (InFlightTask task : jobQueue.takeFinishedTasks(timeout)) {
            tasksByRun
                    .computeIfAbsent(task.getTask().run().getKey(), unused -> new ArrayList<>())
                    .add(task);
        }
        for (List<InFlightTask> tasks : tasksByRun.values()) {
            long startNanos = clock.getNanos();
            storeOutcomes(tasks.stream().map(InFlightTask::getOutcome).toList());
            if (!closed) {
                jobQueue.releaseStoredTasks(tasks, clock.getNanos() - startNanos);
            }
        }
    }

    private void storeOutcomes(List<Outcome> outcomes) {
        Backoff backoff = new Backoff(Duration.ofMillis(10), Duration.ofSeconds(1));
        while (!closed) {
            try {
                store.accept(outcomes);
                outcomes.forEach(counters::recordOutcome);
                outcomes.forEach(failureLogger::logFailure);
                failures.recordSuccess();
                errorLogger.logRecovery();
                return;
            } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
                if (closed) {
                    return;
                }
                if (shouldSplitBatch(outcomes, e)) {
                    bisectFailedBatch(outcomes, e);
                    return;
                }
                recordStoreFailure(e);
                Threads.sleep(backoff.getNextDelay());
            }
        }
    }

    /** Callbacks lock the application's rows in any order, so two batches can deadlock where single outcomes do not. */
    private static boolean shouldSplitBatch(List<Outcome> outcomes, Throwable failure) {
        ErrorCategory category = ErrorCategory.classify(failure);
        return category == ErrorCategory.CONTENTION
                ? outcomes.stream()
                                .filter(outcome -> !outcome.callbacks().isEmpty())
                                .count()
                        > 1
                : !category.isTransient() && outcomes.stream().anyMatch(outcome -> outcome.output() != null);
    }

    private void recordStoreFailure(Throwable failure) {
        // A single deadlock or lost connection is not logged.
        if (findFailureStreak().isPresent()) {
            errorLogger.logFailure(failure);
        }
        failures.recordFailure(failure);
    }

    public Optional<FailureStreak.Streak> findFailureStreak() {
        return failures.findStreak();
    }

    private void bisectFailedBatch(List<Outcome> outcomes, Throwable exception) {
        if (outcomes.size() > 1 && exception instanceof OutcomeRejectedException rejection) {
            // The cause is known, so a slow callback is not repeated at each level.
            int index = outcomes.indexOf(rejection.getOutcome());
            bisectFailedBatch(List.of(rejection.getOutcome()), exception);
            Stream.of(outcomes.subList(0, index), outcomes.subList(index + 1, outcomes.size()))
                    .filter(part -> !part.isEmpty())
                    .forEach(this::storeOutcomes);
            return;
        }
        if (outcomes.size() > 1) {
            storeOutcomes(outcomes.subList(0, outcomes.size() / 2));
            storeOutcomes(outcomes.subList(outcomes.size() / 2, outcomes.size()));
            return;
        }
        Outcome rejected = outcomes.get(0);
        Failure failure =
                exception instanceof Failure.Source source ? source.getFailure() : describeUnexpectedFailure(exception);
        storeOutcomes(List.of(RetryPolicy.decideOutcome(rejected.task(), failure, rejected.millis())));
    }

    private static Failure describeUnexpectedFailure(Throwable exception) {
        log.error("Storing an outcome failed", exception);
        return Failure.retryable(ErrorCode.INTERNAL, "storing failed: " + exception);
    }

    /** Returns true if every store attempt has failed for at least {@code duration}. */
    public boolean hasBeenFailingFor(Duration duration) {
        return findFailureStreak()
                .filter(streak -> streak.duration().compareTo(duration) >= 0)
                .isPresent();
    }

    /** Discards unstored outcomes; their tasks will run again. */
    @Override
    public void close() {
        closed = true;
    }
}
