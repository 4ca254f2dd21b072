package dev.fanout.worker.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Handler;
import dev.fanout.api.Task;
import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.FatalErrorHandler;
import dev.fanout.worker.internal.SettableClock;
import dev.fanout.worker.internal.TestTasks;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.JobQueue;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.ratelimit.CircuitBreaker;
import dev.fanout.worker.internal.ratelimit.CircuitStates;
import dev.fanout.worker.internal.ratelimit.RateLimiter;
import dev.fanout.worker.internal.task.StepSourceRunner;
import dev.fanout.worker.internal.task.TaskRunner;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Steps the watchdog of a pool of two threads, whose handler blocks until the test releases it. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TaskThreadPoolTest {
    private final SettableClock clock = new SettableClock();
    private final Dispatcher dispatcher = new Dispatcher(TestTasks.LIMITS, clock);
    private final JobQueue queue = dispatcher.createJobQueue();
    private final FatalErrorHandler fatalErrorHandler = new FatalErrorHandler();
    private final Semaphore handlerPermits = new Semaphore(0);
    private TaskThreadPool pool;

    @BeforeEach
    void startBlockedTask() {
        Handler handler = new Handler() {
            @Override
            public String name() {
                return "a";
            }

            @Override
            public List<?> handle(Task task) {
                handlerPermits.acquireUninterruptibly();
                return List.of();
            }
        };
        HttpRequestExecutor requestExecutor =
                new HttpRequestExecutor(Map.of(), RateLimiter.UNLIMITED, 1, 1, InetAddress::getAllByName);
        TaskRunner runner = new TaskRunner(
                new StepSourceRunner(Map.of("a", handler), requestExecutor, Map.of()),
                RateLimiter.UNLIMITED,
                new CircuitBreaker(new CircuitStates(null, clock), null, dispatcher, clock),
                task -> "{}");
        pool = new TaskThreadPool(
                2, dispatcher, runner, new PoisonTaskDetector((task, crashCount) -> {}), fatalErrorHandler, clock);
        pool.startTaskThreads();
        TestTasks.enqueueTasks(queue, 0, 0, 1);
        Awaitility.await().pollInterval(Duration.ofMillis(5)).until(handlerPermits::hasQueuedThreads);
    }

    @AfterEach
    void closePool() {
        handlerPermits.release();
        pool.close();
    }

    private void runWatchdog(int iterationCount) {
        for (int i = 0; i < iterationCount; i++) {
            clock.advanceTime(Duration.ofMillis(100));
            pool.enforceTimeouts();
        }
    }

    private List<Outcome.Kind> takeOutcomeKinds(Duration timeout) {
        return queue.takeFinishedTasks(timeout).stream()
                .map(task -> task.getOutcome().kind())
                .toList();
    }

    @Test
    void timeoutGivesOneOutcomeEvenIfHandlerReturnsLater() {
        runWatchdog(11);
        assertThat(takeOutcomeKinds(Duration.ZERO)).containsExactly(Outcome.Kind.RETRY);

        handlerPermits.release();

        assertThat(takeOutcomeKinds(Duration.ofMillis(200))).isEmpty();
    }

    @Test
    void handlerThatIgnoresInterruptFailsWorkerAfterGracePeriod() {
        runWatchdog(55);
        assertThat(fatalErrorHandler.hasFailed()).isFalse();

        runWatchdog(15);

        assertThat(fatalErrorHandler.hasFailed()).isTrue();
    }

    @Test
    void processPauseDoesNotCountTowardTimeout() {
        clock.advanceTime(Duration.ofMinutes(1));
        pool.enforceTimeouts();

        handlerPermits.release();

        assertThat(takeOutcomeKinds(Duration.ofSeconds(20))).containsExactly(Outcome.Kind.SUCCEEDED);
    }

    @Test
    void processPauseDoesNotCountTowardGracePeriod() {
        runWatchdog(11);

        clock.advanceTime(Duration.ofMinutes(1));
        pool.enforceTimeouts();

        assertThat(fatalErrorHandler.hasFailed()).isFalse();
    }
}
