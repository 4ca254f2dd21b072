package dev.fanout.producer.internal.queue;

import dev.fanout.store.inbox.EnqueueRepository;
import dev.fanout.store.inbox.NewTask;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.SqlSession;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Enqueues tasks, in an application's transaction or in one of its own. Thread-safe. */
public final class EnqueueService {
    private static final int MAX_TASKS_PER_STATEMENT = 1_000;
    private static final int MAX_CHARS_PER_STATEMENT = 4 << 20;

    /** The tasks may come from a slow source, such as a pipe. */
    private static final Duration IDLE_TRANSACTION_TIMEOUT = Duration.ofMinutes(10);

    private final Database database;

    public EnqueueService(Database database) {
        this.database = database;
    }

    /** Enqueues all of {@code tasks} or none, and returns their ids. */
    public List<Long> enqueueTasks(Iterator<NewTask> tasks) {
        return database.queryInTransaction(transaction -> {
            transaction.setIdleTimeout(IDLE_TRANSACTION_TIMEOUT);
            return enqueueInBatches(transaction, tasks);
        });
    }

    public List<Long> enqueueTasks(Connection connection, List<NewTask> tasks) {
        return enqueueInBatches(database.joinConnection(connection), tasks.iterator());
    }

    private static List<Long> enqueueInBatches(SqlSession sql, Iterator<NewTask> tasks) {
        List<Long> ids = new ArrayList<>();
        while (tasks.hasNext()) {
            List<NewTask> batch = new ArrayList<>();
            for (int charCount = 0;
                    tasks.hasNext()
                            && batch.size() < MAX_TASKS_PER_STATEMENT
                            && charCount < MAX_CHARS_PER_STATEMENT; ) {
                NewTask task = tasks.next();
                batch.add(task);
                charCount += task.payload().length();
            }
            ids.addAll(EnqueueRepository.enqueueTasks(sql, batch));
        }
        return ids;
    }

    public void requestCancel(Connection connection, long taskId) {
        EnqueueRepository.requestCancel(database.joinConnection(connection), taskId);
    }

    /** Returns false if {@code job} has no task with {@code key}. */
    public boolean requestCancel(Connection connection, String job, String key) {
        return EnqueueRepository.requestCancel(database.joinConnection(connection), job, key);
    }
}
