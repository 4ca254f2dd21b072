package dev.fanout.store.task;

import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunLock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Cancels and resets single tasks, and tells workers about cancellations. The caller holds the {@link RunLock}. */
public final class TaskControlRepository {
    /** A worker that is disconnected for longer runs a cancelled task, whose outcome is then rejected. */
    private static final Duration CANCELLATION_RETENTION = Duration.ofMinutes(10);

    /** A cancelled generation of a task, or a retry generation of a whole run if {@code taskId} is 0. */
    public record Cancellation(long runId, long taskId, int generation) {
        public static Cancellation ofRun(RunContext run) {
            return new Cancellation(run.id(), 0, (int) run.retryGeneration());
        }

        public static Cancellation ofTask(PendingTask task) {
            return new Cancellation(task.run().id(), task.id(), task.generation());
        }
    }

    private TaskControlRepository() {}

    /** Cancels a pending task, and adds it to {@code counters}. Returns false if it is not pending. */
    public static boolean cancelTask(Transaction transaction, long runId, long id, RunCounters counters) {
        Optional<Map.Entry<String, Integer>> stepAndGeneration = transaction
                .createStatement("""
                update fanout.task set state = 'cancelled', finished_at = now()
                where run_id = :runId and id = :id and state = 'pending' returning step, generation
                """)
                .bind("runId", runId)
                .bind("id", id)
                .queryFirst(row -> Map.entry(row.getString(1), row.getInt(2)));
        stepAndGeneration.ifPresent(task -> {
            counters.getStepCounters(task.getKey()).cancelled++;
            recordCancellation(transaction, new Cancellation(runId, id, task.getValue()));
        });
        return stepAndGeneration.isPresent();
    }

    public static void recordCancellation(Transaction transaction, Cancellation cancellation) {
        transaction
                .createStatement("""
                insert into fanout.cancellation (run_id, task_id, generation) values (:runId, :taskId, :generation);
                delete from fanout.cancellation where ctid = any(array(
                  select ctid from fanout.cancellation where cancelled_at < now() - :retention::interval limit 100 for update skip locked))
                """)
                .bind("runId", cancellation.runId())
                .bind("taskId", cancellation.taskId())
                .bind("generation", cancellation.generation())
                .bind("retention", CANCELLATION_RETENTION)
                .execute();
    }

    public static List<Cancellation> listCancellations(SqlSession sql, Duration maxAge) {
        return sql.createStatement(
                        "select run_id, task_id, generation from fanout.cancellation where cancelled_at > now() - :maxAge::interval")
                .bind("maxAge", maxAge)
                .queryList(row -> new Cancellation(row.getLong(1), row.getLong(2), row.getInt(3)));
    }

    /** Makes the dead or cancelled tasks {@code ids} pending, and subtracts them from {@code counters}. */
    public static void resetTasks(Transaction transaction, long runId, List<Long> ids, RunCounters counters) {
        List<Map.Entry<String, Boolean>> stepsAndDeadFlags = transaction
                .createStatement("""
                with reset as (update fanout.task set %s where run_id = :runId and id = any(:ids))
                select step, state = 'dead' from fanout.task where run_id = :runId and id = any(:ids)
                """.formatted(TaskRepository.RESET_ASSIGNMENTS))
                .bind("runId", runId)
                .bind("ids", SqlSession.toLongArray(ids))
                .queryList(row -> Map.entry(row.getString(1), row.getBoolean(2)));
        for (Map.Entry<String, Boolean> task : stepsAndDeadFlags) {
            counters.getStepCounters(task.getKey()).dead -= task.getValue() ? 1 : 0;
            counters.getStepCounters(task.getKey()).cancelled -= task.getValue() ? 0 : 1;
        }
    }

    public static List<Long> listDeadIds(SqlSession sql, IdRange range) {
        return range.bindTo(sql.createStatement("select id from fanout.task where " + IdRange.CONDITION
                        + " and error is not null and state = 'dead' order by id"))
                .queryList(row -> row.getLong(1));
    }
}
