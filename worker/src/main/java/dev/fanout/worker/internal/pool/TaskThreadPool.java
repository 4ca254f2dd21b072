package dev.fanout.worker.internal.pool;

import dev.fanout.internal.concurrent.LogContext;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.FatalErrorHandler;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import dev.fanout.worker.internal.retry.RetryPolicy;
import dev.fanout.worker.internal.task.Attempt;
import dev.fanout.worker.internal.task.TaskRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The fixed thread pool that runs every job's tasks, and the watchdog that enforces attempt timeouts. */
public final class TaskThreadPool implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(TaskThreadPool.class);

    /** A thread that is still in its task this long after the timeout interrupt counts as blocked. */
    private static final Duration INTERRUPT_GRACE_PERIOD = Duration.ofSeconds(5);

    private static final Duration WATCHDOG_INTERVAL = Duration.ofMillis(100);

    /** A longer gap between two checks means that the process was paused. */
    private static final Duration MAX_WATCHDOG_GAP = Duration.ofSeconds(2);

    private record RunningAttempt(Dispatcher.Assignment assignment, Attempt attempt) {}

    private final Dispatcher dispatcher;
    private final TaskRunner runner;
    private final PoisonTaskDetector poisonTaskDetector;
    private final FatalErrorHandler fatalErrorHandler;
    private final NanoClock clock;
    private final List<AtomicReference<@Nullable RunningAttempt>> slots = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final PollingLoop watchdog =
            PollingLoop.withFixedDelay(WATCHDOG_INTERVAL, "watchdog", this::enforceTimeouts);
    private final Map<Attempt, BlockedTimeMeter> metersByExpiredAttempt = new WeakHashMap<>();
    private long lastCheckNanos;
    private int blockedThreadCount;

    /** The pool fails the worker once half of its threads are blocked. */
    public TaskThreadPool(
            int threadCount,
            Dispatcher dispatcher,
            TaskRunner runner,
            PoisonTaskDetector poisonTaskDetector,
            FatalErrorHandler fatalErrorHandler,
            NanoClock clock) {
        this.dispatcher = dispatcher;
        this.runner = runner;
        this.poisonTaskDetector = poisonTaskDetector;
        this.fatalErrorHandler = fatalErrorHandler;
        this.clock = clock;
        this.lastCheckNanos = clock.getNanos();
        for (int i = 1; i <= threadCount; i++) {
            AtomicReference<@Nullable RunningAttempt> slot = new AtomicReference<>();
            slots.add(slot);
            threads.add(fatalErrorHandler.createCriticalThread("task-" + i, () -> runTaskLoop(slot)));
        }
    }

    public void start() {
        startTaskThreads();
        watchdog.start();
    }

    void startTaskThreads() {
        threads.forEach(Thread::start);
    }

    private void runTaskLoop(AtomicReference<@Nullable RunningAttempt> slot) {
        Optional<Dispatcher.Assignment> assignment = dispatcher.takeNextAssignment(null, null);
        while (assignment.isPresent()) {
            assignment = dispatcher.takeNextAssignment(assignment.get(), runTask(assignment.get(), slot));
        }
    }

    /** Returns null if the task was parked, or if its outcome has already been submitted. */
    private @Nullable Outcome runTask(
            Dispatcher.Assignment assignment, AtomicReference<@Nullable RunningAttempt> slot) {
        InFlightTask task = assignment.inFlightTask();
        Outcome poisonOutcome = PoisonTaskDetector.getPoisonOutcome(task.getTask());
        if (poisonOutcome != null) {
            return poisonOutcome;
        }
        if (!poisonTaskDetector.tryStartTask(task)) {
            assignment
                    .jobQueue()
                    .parkTask(
                            task,
                            new Deferral(
                                    new DeferralReason.Isolation(),
                                    PoisonTaskDetector.INITIAL_ISOLATION_TIMEOUT,
                                    task.getResumePoint()));
            return null;
        }
        Attempt attempt = new Attempt(clock, assignment.jobQueue().getHeapAccount());
        slot.set(new RunningAttempt(assignment, attempt));
        Outcome outcome = runAttempt(assignment, attempt);
        slot.set(null);
        if (!attempt.hasHeapReservation()) {
            return outcome;
        }
        // The queue counts the output before the reservation ends, so that no other task is admitted in between.
        if (outcome != null) {
            assignment.jobQueue().finishTask(task, outcome);
        }
        attempt.releaseHeap();
        return null;
    }

    private @Nullable Outcome runAttempt(Dispatcher.Assignment assignment, Attempt attempt) {
        InFlightTask inFlightTask = assignment.inFlightTask();
        TaskMessage message = inFlightTask.getMessage();
        try (LogContext logContext = LogContext.ofTask(message.job(), message.run(), message.task())) {
            Outcome outcome = runner.run(inFlightTask.getTask(), attempt, inFlightTask.getResumePoint());
            if (!endAttempt(inFlightTask, attempt)) {
                return null;
            }
            return attempt.isCancelled() ? outcome : runner.reviewOutcome(attempt, outcome);
        } catch (TaskDeferredException e) {
            if (endAttempt(inFlightTask, attempt)) {
                assignment.jobQueue().parkTask(inFlightTask, e.getDeferral());
            }
            return null;
        }
    }

    private boolean endAttempt(InFlightTask inFlightTask, Attempt attempt) {
        boolean endedBeforeTimeout = attempt.tryComplete();
        if (endedBeforeTimeout) {
            poisonTaskDetector.restoreCrashCount(inFlightTask);
            PoisonTaskDetector.releasePermits(inFlightTask);
        }
        return endedBeforeTimeout;
    }

    /** Calls {@code visitor} with each task that is running now. */
    void visitRunningTasks(BiConsumer<PendingTask, Attempt> visitor) {
        for (AtomicReference<@Nullable RunningAttempt> slot : slots) {
            RunningAttempt running = slot.get();
            if (running != null) {
                visitor.accept(running.assignment().inFlightTask().getTask(), running.attempt());
            }
        }
    }

    /** One iteration of the watchdog. */
    void enforceTimeouts() {
        dispatcher.recordHeartbeat();
        Duration gap = Duration.ofNanos(clock.getNanos() - lastCheckNanos);
        lastCheckNanos += gap.toNanos();
        int currentBlockedCount = 0;
        for (AtomicReference<@Nullable RunningAttempt> slot : slots) {
            RunningAttempt running = slot.get();
            if (running == null) {
                continue;
            }
            Attempt attempt = running.attempt();
            if (gap.compareTo(MAX_WATCHDOG_GAP) > 0) {
                attempt.excludeFromTimeout(gap);
            }
            if (attempt.expireIfOverdue()) {
                metersByExpiredAttempt.put(attempt, new BlockedTimeMeter(attempt.getThread()));
                InFlightTask inFlightTask = running.assignment().inFlightTask();
                PoisonTaskDetector.releasePermits(inFlightTask);
                Outcome outcome = RetryPolicy.decideOutcome(
                        inFlightTask.getTask(), attempt.describeTimeout(), attempt.getElapsedMillis());
                running.assignment().jobQueue().finishTask(inFlightTask, runner.reviewOutcome(attempt, outcome));
            }
            BlockedTimeMeter meter = metersByExpiredAttempt.get(attempt);
            currentBlockedCount +=
                    meter != null && meter.recordSample(WATCHDOG_INTERVAL).compareTo(INTERRUPT_GRACE_PERIOD) > 0
                            ? 1
                            : 0;
        }
        if (currentBlockedCount > blockedThreadCount) {
            log.warn(
                    "{} of {} threads are blocked in tasks that ignore their timeout",
                    currentBlockedCount,
                    slots.size());
        }
        blockedThreadCount = currentBlockedCount;
        if (2 * blockedThreadCount >= slots.size()) {
            fatalErrorHandler.failWorker(blockedThreadCount + " of " + slots.size()
                    + " threads are blocked in tasks that ignore interruption");
        }
    }

    @Override
    public void close() {
        dispatcher.close();
        watchdog.close();
        for (int i = 0; i < threads.size(); i++) {
            if (slots.get(i).get() == null) {
                Threads.join(threads.get(i), Duration.ofSeconds(1));
            }
        }
    }
}
