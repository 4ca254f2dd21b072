package dev.fanout.producer.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.inbox.EnqueueRepository;
import dev.fanout.store.inbox.NewTask;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.DatabaseException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets concurrent calls share one statement and one commit. One thread writes whatever has arrived since its last
 * commit, so a single call waits for no other. A task that is rejected, or waits for its key, affects only its own
 * call. Thread-safe.
 */
public final class EnqueueBatcher implements AutoCloseable {
    /** Callers block while this many characters are not committed. */
    private static final int MAX_PENDING_CHARS = 8 << 20;

    private static final int OVERHEAD_CHARS = 500;
    private static final int MAX_BATCH_SIZE = 1_000;
    private static final Duration MAX_LINGER = Duration.ofMillis(1);

    /** After a longer pause, schedulers poll slowly, so they are notified. */
    private static final Duration NOTIFICATION_GAP = Duration.ofMillis(100);

    private static final Duration CONTENTION_DELAY = Duration.ofMillis(200);

    /** A call. If {@code isAsync}, the application's code may run when {@code result} completes. */
    private record Request(NewTask task, CompletableFuture<Long> result, boolean isAsync) {
        int getWeight() {
            return task.payload().length() + OVERHEAD_CHARS;
        }
    }

    private final Database database;
    private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    private final Semaphore capacity = new Semaphore(MAX_PENDING_CHARS, true);
    private final ExecutorService callbackPool =
            Executors.newCachedThreadPool(body -> Threads.create("enqueue-callback", body));
    private final List<Request> contendedRequests = new ArrayList<>();
    private @Nullable Thread thread;
    private volatile boolean closed;
    private long lastCommitNanos = System.nanoTime() - NOTIFICATION_GAP.toNanos();
    private long lastContentionNanos;
    private long lingerNanos;
    private int expectedBatchSize;

    public EnqueueBatcher(Database database) {
        this.database = database;
    }

    /**
     * Returns the id of {@code task} once it is committed. An interrupt does not end the wait, because the task may be
     * committed.
     */
    public long enqueueTask(NewTask task) {
        try {
            return submitRequest(task, false).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    public CompletableFuture<Long> enqueueAsync(NewTask task) {
        return submitRequest(task, true);
    }

    private CompletableFuture<Long> submitRequest(NewTask task, boolean isAsync) {
        Request request = new Request(task, new CompletableFuture<>(), isAsync);
        capacity.acquireUninterruptibly(request.getWeight());
        synchronized (this) {
            if (closed) {
                capacity.release(request.getWeight());
                throw new IllegalStateException("the client is closed");
            }
            thread = thread == null ? Threads.start("enqueue", this::writeUntilClosed) : thread;
            requests.add(request);
        }
        return request.result();
    }

    private void writeUntilClosed() {
        while (!closed || !requests.isEmpty()) {
            try {
                Request first = requests.poll(CONTENTION_DELAY.toMillis(), TimeUnit.MILLISECONDS);
                if (first != null) {
                    List<Request> batch = collectBatch(first);
                    long startNanos = System.nanoTime();
                    writeBatch(batch);
                    lingerNanos = Math.min(System.nanoTime() - startNanos, MAX_LINGER.toNanos());
                    expectedBatchSize = batch.size();
                }
            } catch (InterruptedException e) {
                closed = true;
            }
            retryContendedRequest();
        }
        failRequests(
                contendedRequests,
                new IllegalStateException("the client was closed while another transaction held the task's key"));
    }

    /**
     * The callers of the previous batch usually call again at once. Waiting briefly for them fills one commit instead
     * of two.
     */
    private List<Request> collectBatch(Request first) throws InterruptedException {
        List<Request> batch = new ArrayList<>(List.of(first));
        long deadlineNanos = System.nanoTime() + lingerNanos;
        Request next;
        while (batch.size() < expectedBatchSize
                && (next = requests.poll(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS)) != null) {
            batch.add(next);
        }
        requests.drainTo(batch, MAX_BATCH_SIZE - batch.size());
        return batch;
    }

    /** Retries the requests in turn and at a bounded rate, so that they take a tenth of this thread's time at most. */
    private void retryContendedRequest() {
        while (!contendedRequests.isEmpty() && NanoClock.SYSTEM.hasElapsed(lastContentionNanos, CONTENTION_DELAY)) {
            writeBatch(List.of(contendedRequests.remove(0)));
        }
    }

    private void writeBatch(List<Request> batch) {
        try {
            List<Long> ids = database.query(sql -> EnqueueRepository.enqueueWithoutWaiting(
                    sql, batch.stream().map(Request::task).toList()));
            completeRequests(batch, index -> batch.get(index).result().complete(ids.get(index)));
        } catch (RuntimeException | Error e) {
            handleFailure(batch, e);
            return;
        }
        notifySchedulers(batch.get(0).task().job());
    }

    /** After an outage the commit's result is unknown, so only a batch that was certainly rolled back is repeated. */
    private void handleFailure(List<Request> batch, Throwable failure) {
        ErrorCategory category = ErrorCategory.classify(failure);
        if (batch.size() > 1 && (category == ErrorCategory.REJECTION || category == ErrorCategory.CONTENTION)) {
            writeBatch(batch.subList(0, batch.size() / 2));
            writeBatch(batch.subList(batch.size() / 2, batch.size()));
        } else if (category == ErrorCategory.CONTENTION) {
            contendedRequests.addAll(batch);
            lastContentionNanos = System.nanoTime();
        } else {
            failRequests(batch, failure);
        }
    }

    private void failRequests(List<Request> batch, Throwable failure) {
        completeRequests(batch, index -> batch.get(index).result().completeExceptionally(failure));
    }

    private void completeRequests(List<Request> batch, IntConsumer completer) {
        capacity.release(batch.stream().mapToInt(Request::getWeight).sum());
        Map<Boolean, List<Integer>> indexesByAsync = IntStream.range(0, batch.size())
                .boxed()
                .collect(Collectors.partitioningBy(index -> batch.get(index).isAsync()));
        requireNonNull(indexesByAsync.get(false)).forEach(completer::accept);
        List<Integer> asyncIndexes = requireNonNull(indexesByAsync.get(true));
        if (!asyncIndexes.isEmpty()) {
            callbackPool.execute(() -> asyncIndexes.forEach(completer::accept));
        }
    }

    private void notifySchedulers(String job) {
        boolean wasIdle = NanoClock.SYSTEM.hasElapsed(lastCommitNanos, NOTIFICATION_GAP);
        lastCommitNanos = System.nanoTime();
        try {
            if (wasIdle) {
                database.execute(sql -> RunNotificationListener.sendNotification(sql, job));
            }
        } catch (UnreachableException | DatabaseException e) {
            LoggerFactory.getLogger(EnqueueBatcher.class).debug("The notification for {} was not sent", job, e);
        }
    }

    /** Waits up to a minute until the submitted tasks are committed. */
    @Override
    public void close() {
        Thread writer;
        synchronized (this) {
            closed = true;
            writer = thread;
        }
        if (writer != null) {
            Threads.join(writer, Duration.ofMinutes(1));
        }
    }
}
