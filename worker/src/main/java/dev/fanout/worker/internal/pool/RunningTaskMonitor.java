package dev.fanout.worker.internal.pool;

import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.RunningTaskRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.task.PendingTask;
import dev.fanout.store.task.TaskControlRepository;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Applies cancellations to this worker's tasks, and reports the tasks that have run for a while. One thread calls it. */
public final class RunningTaskMonitor {
    private static final int MIN_REPORTED_MILLIS = 2_000;

    /** A cancellation is read repeatedly for this long, because its commit may be late, or its task between two states. */
    private static final Duration OVERLAP = Duration.ofSeconds(10);

    private final String workerName;
    private final Database database;
    private final Dispatcher dispatcher;
    private final TaskThreadPool pool;
    private final NanoClock clock;
    private long lastCheckNanos;
    private boolean hasReportedTasks;

    public RunningTaskMonitor(
            String workerName, Database database, Dispatcher dispatcher, TaskThreadPool pool, NanoClock clock) {
        this.workerName = workerName;
        this.database = database;
        this.dispatcher = dispatcher;
        this.pool = pool;
        this.clock = clock;
        this.lastCheckNanos = clock.getNanos();
    }

    public void runOnce() {
        long nowNanos = clock.getNanos();
        if (dispatcher.getBufferedCount() + dispatcher.getRunningCount() > 0) {
            applyCancellations(OVERLAP.plusNanos(nowNanos - lastCheckNanos));
        }
        lastCheckNanos = nowNanos;
        reportRunningTasks();
    }

    private void applyCancellations(Duration maxAge) {
        Set<TaskControlRepository.Cancellation> cancellations =
                Set.copyOf(database.query(sql -> TaskControlRepository.listCancellations(sql, maxAge)));
        if (cancellations.isEmpty()) {
            return;
        }
        Predicate<PendingTask> isCancelled =
                task -> cancellations.contains(TaskControlRepository.Cancellation.ofTask(task))
                        || cancellations.contains(TaskControlRepository.Cancellation.ofRun(task.run()));
        dispatcher.discardTasks(isCancelled);
        pool.visitRunningTasks((task, attempt) -> {
            if (isCancelled.test(task)) {
                attempt.cancel();
            }
        });
    }

    private void reportRunningTasks() {
        List<RunningTaskRepository.RunningTask> tasks = new ArrayList<>();
        pool.visitRunningTasks((task, attempt) -> {
            if (attempt.getElapsedMillis() >= MIN_REPORTED_MILLIS && !attempt.isCancelled()) {
                tasks.add(new RunningTaskRepository.RunningTask(
                        task.id(),
                        task.run().id(),
                        task.step(),
                        workerName,
                        attempt.getElapsedMillis(),
                        attempt.getProgress()));
            }
        });
        if (hasReportedTasks || !tasks.isEmpty()) {
            database.execute(sql -> RunningTaskRepository.saveRunningTasks(sql, workerName, tasks));
        }
        hasReportedTasks = !tasks.isEmpty();
    }
}
