package dev.fanout.worker.internal;

import dev.fanout.internal.concurrent.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Records the first fatal error of a worker. After it the worker stops, so that its partitions are reassigned. Thread-safe. */
public final class FatalErrorHandler {
    private final CompletableFuture<String> reason = new CompletableFuture<>();

    public void failWorker(String failureReason) {
        reason.complete(failureReason);
    }

    public boolean hasFailed() {
        return reason.isDone();
    }

    public CompletionStage<String> getReason() {
        return reason.minimalCompletionStage();
    }

    /** Creates a thread whose uncaught exception fails the worker. */
    public Thread createCriticalThread(String name, Runnable body) {
        Thread thread = Threads.create(name, body);
        thread.setUncaughtExceptionHandler(
                (failedThread, cause) -> failWorker(failedThread.getName() + " terminated with " + cause));
        return thread;
    }
}
