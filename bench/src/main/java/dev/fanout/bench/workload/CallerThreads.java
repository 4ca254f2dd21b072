package dev.fanout.bench.workload;

import dev.fanout.internal.concurrent.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The threads of an application that enqueues single tasks. */
public final class CallerThreads {
    public static final int THREAD_COUNT = 8;

    private CallerThreads() {}

    /**
     * Calls {@code call} once for each id from 1 to {@code taskCount}. An id's thread is its remainder by the thread
     * count.
     */
    public static void callForEachId(int taskCount, IntConsumer call) {
        CompletableFuture.allOf(IntStream.rangeClosed(1, THREAD_COUNT)
                        .mapToObj(firstId -> CompletableFuture.runAsync(
                                () -> IntStream.iterate(firstId, id -> id <= taskCount, id -> id + THREAD_COUNT)
                                        .forEach(call),
                                body -> Threads.start("caller", body)))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }
}
