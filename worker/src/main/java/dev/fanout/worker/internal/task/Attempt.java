package dev.fanout.worker.internal.task;

import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.concurrent.TaskTimeouts;
import dev.fanout.internal.time.Durations;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.task.TaskCallback;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.heap.HeapBudget;
import dev.fanout.worker.internal.ratelimit.CircuitBreaker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The timer of one attempt. Either the task thread completes it or the watchdog expires it; the first call wins. */
public final class Attempt {
    /** The estimated heap of a parsed body of small objects, with its text and its rows, relative to its size. */
    private static final int HEAP_BYTES_PER_CONTENT_BYTE = 24;

    private final Thread thread = Thread.currentThread();
    private final NanoClock clock;
    private final HeapBudget.Account heapAccount;
    private long startNanos;
    private Duration timeout = TaskTimeouts.MAX_TIMEOUT;
    private Runnable cancelAction = () -> {};
    private @Nullable Supplier<String> requestDescription;
    private boolean isFinished;

    private boolean isWaitingForHeap;
    private boolean isCancelled;
    private String timeoutStackTrace = "";
    private volatile TaskDetails.@Nullable Progress progress;
    private final List<TaskCallback> callbacks = new ArrayList<>(0);

    private Function<String, CircuitBreaker.@Nullable Admission> circuitGate = resource -> null;
    private volatile CircuitBreaker.@Nullable Admission admission;

    /** Only the task thread uses it. */
    private long reservedBytes;

    public Attempt(NanoClock clock) {
        this(clock, HeapBudget.SHARED.openAccount());
    }

    public Attempt(NanoClock clock, HeapBudget.Account heapAccount) {
        this.heapAccount = heapAccount;
        this.clock = clock;
        this.startNanos = clock.getNanos();
    }

    /** Starts the timer. Earlier work, such as loading the input, does not count toward the timeout. */
    public synchronized void startTimer(Duration attemptTimeout) {
        startNanos = clock.getNanos();
        timeout = attemptTimeout;
    }

    /**
     * Sets the current request. On timeout, {@code action} runs in addition to the thread interrupt, which blocking
     * socket I/O ignores.
     */
    public synchronized void setRequest(Supplier<String> maskedDescription, Runnable action) {
        requestDescription = maskedDescription;
        cancelAction = action;
        if (isCancelled) {
            action.run();
        }
    }

    /** Called by the task thread. Returns false if the attempt has already expired. */
    public synchronized boolean tryComplete() {
        boolean isWithinTimeout = !isFinished;
        isFinished = true;
        var unused = Thread.interrupted();
        return isWithinTimeout;
    }

    /** Called by the watchdog. Returns true at most once, when the timeout has elapsed. */
    public synchronized boolean expireIfOverdue() {
        if (isFinished || isWaitingForHeap || clock.getNanos() - startNanos <= timeout.toNanos()) {
            return false;
        }
        isFinished = true;
        timeoutStackTrace = Arrays.stream(thread.getStackTrace())
                .map(frame -> "\tat " + frame + "\n")
                .collect(Collectors.joining("", "At the timeout, the thread was\n", ""));
        interruptTask();
        return true;
    }

    /** Interrupts the task, which still completes the attempt itself. The store rejects its outcome. */
    public synchronized void cancel() {
        if (!isFinished && !isCancelled) {
            interruptTask();
        }
    }

    private void interruptTask() {
        isCancelled = true;
        thread.interrupt();
        cancelAction.run();
    }

    /** Returns true after a cancellation or a timeout. */
    public synchronized boolean isCancelled() {
        return isCancelled;
    }

    void setCircuitGate(Function<String, CircuitBreaker.@Nullable Admission> gate) {
        circuitGate = gate;
    }

    /** Names the host or step that the attempt calls. Throws a {@link TaskDeferredException} if its circuit is open. */
    void enterCircuit(String resource) {
        admission = circuitGate.apply(resource);
    }

    CircuitBreaker.@Nullable Admission getAdmission() {
        return admission;
    }

    void setProgress(TaskDetails.Progress newProgress) {
        progress = newProgress;
    }

    public TaskDetails.@Nullable Progress getProgress() {
        return progress;
    }

    synchronized void addCallback(TaskCallback callback) {
        if (isFinished && !isCancelled) {
            throw new IllegalStateException("onCommit was called after the handler had returned");
        }
        callbacks.add(callback);
    }

    public synchronized List<TaskCallback> getCallbacks() {
        return List.copyOf(callbacks);
    }

    /** Postpones the timeout by {@code duration}, in which the task could not run. */
    public synchronized void excludeFromTimeout(Duration duration) {
        startNanos += Math.min(duration.toNanos(), clock.getNanos() - startNanos);
    }

    /**
     * Waits until the heap has room to parse {@code contentBytes}. The wait does not count toward the timeout. Throws a
     * {@link TaskDeferredException} if no room becomes free.
     */
    public void reserveHeap(long contentBytes) {
        if (contentBytes < HeapBudget.MIN_COUNTED_BYTES) {
            return;
        }
        long bytes = contentBytes * HEAP_BYTES_PER_CONTENT_BYTE;
        if (hasHeapReservation()) {
            // Waiting while holding a reservation could deadlock.
            heapAccount.addBytes(bytes);
            reservedBytes += bytes;
            return;
        }
        long waitStartNanos = clock.getNanos();
        setWaitingForHeap(true);
        reservedBytes = heapAccount.reserveBytes(bytes);
        excludeFromTimeout(Duration.ofNanos(clock.getNanos() - waitStartNanos));
        setWaitingForHeap(false);
        if (reservedBytes == 0) {
            throw new TaskDeferredException(new Deferral(new DeferralReason.HeapFull(), Duration.ofSeconds(1), null));
        }
    }

    private synchronized void setWaitingForHeap(boolean isWaiting) {
        isWaitingForHeap = isWaiting;
    }

    public boolean hasHeapReservation() {
        return reservedBytes > 0;
    }

    public void releaseHeap() {
        heapAccount.addBytes(-reservedBytes);
        reservedBytes = 0;
    }

    public Thread getThread() {
        return thread;
    }

    public synchronized int getElapsedMillis() {
        return (int) ((clock.getNanos() - startNanos) / 1_000_000);
    }

    public synchronized Failure describeTimeout() {
        Failure failure = Failure.retryable(ErrorCode.TIMEOUT, "timed out after " + Durations.format(timeout));
        return requestDescription == null
                ? failure.withDiagnostics(timeoutStackTrace)
                : failure.withRequest(requestDescription.get());
    }
}
