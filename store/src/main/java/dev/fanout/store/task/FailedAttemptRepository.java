package dev.fanout.store.task;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.util.List;

/** The history of each task's failed attempts. */
public final class FailedAttemptRepository {
    private static final int MAX_ATTEMPTS_PER_TASK = 20;
    private static final int MAX_DIAGNOSTICS_CHARS = 80 << 10;

    private FailedAttemptRepository() {}

    /**
     * Records the failures among {@code outcomes}, which belong to one run, and deletes the oldest attempts of their
     * tasks.
     */
    public static void recordFailures(Transaction transaction, long runId, String worker, List<Outcome> outcomes) {
        List<Outcome> failed = outcomes.stream()
                .filter(outcome -> outcome.failure() != null && outcome.kind() != Outcome.Kind.SKIPPED)
                .toList();
        if (failed.isEmpty()) {
            return;
        }
        List<PendingTask> tasks = failed.stream().map(Outcome::task).toList();
        List<Failure> failures = failed.stream()
                .map(outcome -> requireNonNull(outcome.failure()))
                .toList();
        transaction
                .createStatement("""
                insert into fanout.failed_attempt (run_id, worker, task_id, generation, attempt, millis, error, diagnostics)
                select :runId, :worker, *
                from unnest(:ids::bigint[], :generations::integer[], :attempts::integer[], :millis::integer[], :errors::text[], :diagnostics::text[]);
                delete from fanout.failed_attempt where ctid = any(array(
                  select old.ctid from unnest(:ids::bigint[], :generations::integer[]) as task (id, generation), lateral (
                    select ctid from fanout.failed_attempt where task.generation > :maxCount and run_id = :runId and task_id = task.id
                    order by generation desc offset :maxCount) old))
                """)
                .bind("runId", runId)
                .bind("worker", worker)
                .bind("maxCount", MAX_ATTEMPTS_PER_TASK)
                .bind("ids", tasks.stream().mapToLong(PendingTask::id).toArray())
                .bind(
                        "generations",
                        tasks.stream().mapToInt(PendingTask::generation).toArray())
                .bind(
                        "attempts",
                        tasks.stream().mapToInt(task -> task.attempts() + 1).toArray())
                .bind("millis", failed.stream().mapToInt(Outcome::millis).toArray())
                .bind(
                        "errors",
                        failures.stream().map(Failure::formatTruncatedMessage).toList())
                .bind(
                        "diagnostics",
                        failures.stream()
                                .map(failure -> truncateDiagnostics(failure.diagnostics()))
                                .toList())
                .execute();
    }

    private static String truncateDiagnostics(String text) {
        return Strings.sanitizeForPostgres(
                text.length() <= MAX_DIAGNOSTICS_CHARS ? text : text.substring(0, MAX_DIAGNOSTICS_CHARS) + "…");
    }

    public static List<TaskDetails.FailedAttempt> listAttempts(SqlSession sql, long runId, long taskId) {
        return sql.createStatement(
                        "select * from fanout.failed_attempt where run_id = :runId and task_id = :taskId order by generation")
                .bind("runId", runId)
                .bind("taskId", taskId)
                .queryList(row -> new TaskDetails.FailedAttempt(
                        row.getInt("attempt"),
                        SqlSession.getInstant(row, "failed_at"),
                        row.getString("worker"),
                        row.getInt("millis"),
                        row.getString("error"),
                        row.getString("diagnostics")));
    }
}
