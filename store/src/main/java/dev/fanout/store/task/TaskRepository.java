package dev.fanout.store.task;

import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.jdbc.TransactionSettings;
import dev.fanout.store.run.RunContext;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Inserts and loads tasks, and changes the state of all the tasks of a run. */
public final class TaskRepository {
    /** Inputs up to this size are loaded eagerly with their tasks. */
    private static final int MAX_EAGER_INPUT_BYTES = 4_096;

    private static final String IS_IN_SOURCE_STATE =
            IdRange.CONDITION + " and state = any(:sourceStates::text[]::fanout.task_state[])";

    /** Gives a task a new generation and no consumed attempt. */
    static final String RESET_ASSIGNMENTS = """
                state = 'pending', generation = generation + 1, attempts = 0, crash_count = 0, is_reassigned = false,
                finished_at = null, error = null, error_code = null, error_fingerprint = null
                """;

    private static final String LOAD_PENDING_TASKS =
            TransactionSettings.withGenericPlan("""
                select id, nonce, step, generation, attempts, crash_count, is_reassigned,
                       case when octet_length(input) <= :maxInputBytes then input end
                from fanout.task t where run_id = :runId and id = any(:ids) and state = 'pending' and not %s
                """.formatted(TaskLeaseRepository.IS_LEASED));

    private TaskRepository() {}

    /** Inserts pending tasks of {@code step}, with their outbox entry. */
    static void insertPendingTasks(
            Transaction transaction, RunContext run, String step, List<String> inputs, boolean isUrgent) {
        transaction
                .createStatement("""
                with inserted as (insert into fanout.task (run_id, step, input)
                                  select :runId, :step, unnest(:inputs::text[]) returning id)
                insert into fanout.outbox (job, run_id, step, generation, task_ids, is_urgent)
                select :job, :runId, :step, 1, array_agg(id), :isUrgent from inserted
                """)
                .bind("job", run.job().name())
                .bind("runId", run.id())
                .bind("step", step)
                .bind("inputs", inputs)
                .bind("isUrgent", isUrgent)
                .execute();
    }

    /** Inserts pending tasks that have no outbox entry yet, and returns their ids in order. */
    static List<Long> insertUnsubmittedTasks(Transaction transaction, long runId, String step, List<String> inputs) {
        return transaction
                .createStatement(
                        "insert into fanout.task (run_id, step, input) select :runId, :step, unnest(:inputs::text[]) returning id")
                .bind("runId", runId)
                .bind("step", step)
                .bind("inputs", inputs)
                .queryList(row -> row.getLong(1));
    }

    /** {@code tasks} belong to one step of one run. */
    static void addOutboxEntries(Transaction transaction, List<PendingTask> tasks, boolean isUrgent) {
        PendingTask first = tasks.get(0);
        transaction
                .createStatement("""
                insert into fanout.outbox (job, run_id, step, generation, task_ids, is_urgent)
                select :job, :runId, :step, generation, array_agg(id), :isUrgent
                from unnest(:ids::bigint[], :generations::integer[]) as task (id, generation) group by generation order by min(id)
                """)
                .bind("job", first.run().job().name())
                .bind("runId", first.run().id())
                .bind("step", first.step())
                .bind("isUrgent", isUrgent)
                .bind("ids", tasks.stream().mapToLong(PendingTask::id).toArray())
                .bind(
                        "generations",
                        tasks.stream().mapToInt(PendingTask::generation).toArray())
                .execute();
    }

    static List<Long> listPendingIds(SqlSession sql, IdRange range) {
        return range.bindTo(sql.createStatement(
                        "select id from fanout.task where " + IdRange.CONDITION + " and state = 'pending' order by id"))
                .queryList(row -> row.getLong(1));
    }

    /** Fails a task that has not been submitted. */
    static void markDead(Transaction transaction, PendingTask task, Failure failure) {
        transaction
                .createStatement("""
                update fanout.task
                set state = 'dead', attempts = 1, finished_at = now(), error = :error, error_code = :code, error_fingerprint = :fingerprint
                where run_id = :runId and id = :id
                """)
                .bind("runId", task.run().id())
                .bind("id", task.id())
                .bind("error", failure.formatTruncatedMessage())
                .bind("code", failure.code().getLabel())
                .bind("fingerprint", failure.computeFingerprint())
                .execute();
    }

    static void insertDeadTasks(Transaction transaction, long runId, String step, List<StepOutput.DeadTask> tasks) {
        bindFailures(
                        transaction.createStatement("""
                insert into fanout.task (run_id, step, state, attempts, finished_at, input, error, error_code, error_fingerprint)
                select :runId, :step, 'dead', 1, now(), *
                from unnest(:inputs::text[], :errors::text[], :errorCodes::text[], :fingerprints::integer[])
                """),
                        tasks.stream()
                                .<@Nullable Failure>map(StepOutput.DeadTask::failure)
                                .toList())
                .bind("runId", runId)
                .bind("step", step)
                .bind("inputs", tasks.stream().map(StepOutput.DeadTask::input).toList())
                .execute();
    }

    /** Binds the arrays {@code errors}, {@code errorCodes} and {@code fingerprints}. */
    static SqlStatement bindFailures(SqlStatement statement, List<@Nullable Failure> failures) {
        return statement
                .bind(
                        "errors",
                        failures.stream()
                                .map(failure -> failure == null ? null : failure.formatTruncatedMessage())
                                .toList())
                .bind(
                        "errorCodes",
                        failures.stream()
                                .map(failure ->
                                        failure == null ? null : failure.code().getLabel())
                                .toList())
                .bind(
                        "fingerprints",
                        failures.stream()
                                .map(failure -> failure == null ? null : failure.computeFingerprint())
                                .toArray(Integer[]::new));
    }

    /** Inserts {@code values} as deduplication keys in {@code scope}, and returns those that are new to the run. */
    static Set<String> insertDedupKeys(Transaction transaction, long runId, String scope, List<String> values) {
        return new HashSet<>(transaction
                .createStatement("""
                with provided as (select distinct value, sha256(convert_to(value, 'UTF8')) as digest
                                  from unnest(:values::text[]) value),
                     inserted as (insert into fanout.dedup_key (run_id, scope, digest)
                                  select :runId, :scope, digest from provided order by digest
                                  on conflict do nothing returning digest)
                select value from provided where digest in (select digest from inserted)
                """)
                .bind("runId", runId)
                .bind("scope", scope)
                .bind("values", values)
                .queryStrings());
    }

    /** Loads the pending tasks among {@code ids}, each with its current generation, except those that are leased. */
    public static List<PendingTask> loadPendingTasks(SqlSession sql, RunContext run, Collection<Long> ids) {
        return sql.createStatement(LOAD_PENDING_TASKS)
                .bind("runId", run.id())
                .bind("ids", SqlSession.toLongArray(ids))
                .bind("maxInputBytes", MAX_EAGER_INPUT_BYTES)
                .queryList(row -> new PendingTask(
                        run,
                        row.getLong(1),
                        row.getInt(2),
                        row.getString(3),
                        row.getInt(4),
                        row.getInt(5),
                        row.getInt(6),
                        row.getBoolean(7),
                        row.getString(8)));
    }

    public static String loadInput(SqlSession sql, PendingTask task) {
        return sql.createStatement(
                        "select input from fanout.task where run_id = :runId and id = :id and nonce = :nonce")
                .bind("runId", task.run().id())
                .bind("id", task.id())
                .bind("nonce", task.nonce())
                .queryOne(row -> row.getString(1));
    }

    /** Sets the crash count of {@code task}, unless its generation is stale or its row is locked. */
    public static void updateCrashCount(Transaction transaction, PendingTask task, int crashCount) {
        transaction
                .createStatement("""
                set local synchronous_commit = off;
                update fanout.task set crash_count = :crashCount
                where run_id = :runId
                      and id = (select id from fanout.task
                                where run_id = :runId and id = :id and state = 'pending' and generation = :generation
                                for update skip locked)
                """)
                .bind("runId", task.run().id())
                .bind("id", task.id())
                .bind("generation", task.generation())
                .bind("crashCount", crashCount)
                .execute();
    }

    /** Moves every task of a run that can legally enter the final state {@code target} to that state. */
    public static void finishTasks(Transaction transaction, long runId, TaskState target) {
        IdRange.streamTaskRanges(transaction, runId)
                .forEach(range -> range.bindTo(transaction.createStatement(
                                "update fanout.task set state = :target::text::fanout.task_state, finished_at = coalesce(finished_at, now()) where "
                                        + IS_IN_SOURCE_STATE))
                        .bind("target", target.getLabel())
                        .bind("sourceStates", target.listSourceLabels())
                        .execute());
    }

    /** Makes every task of a run pending that can legally become so, with a new generation and no consumed attempt. */
    public static void resetTasks(Transaction transaction, long runId) {
        IdRange.streamTaskRanges(transaction, runId)
                .forEach(range -> range.bindTo(transaction.createStatement(
                                "update fanout.task set " + RESET_ASSIGNMENTS + " where " + IS_IN_SOURCE_STATE))
                        .bind("sourceStates", TaskState.PENDING.listSourceLabels())
                        .execute());
    }

    /** Returns the number of pending tasks of each step, ordered by step name. */
    public static Map<String, Long> countPendingTasks(SqlSession sql, TaskTable table, long runId) {
        Map<String, Long> countsByStep = new TreeMap<>();
        IdRange.streamRanges(sql, table.getName(), runId)
                .forEach(range -> range.bindTo(sql.createStatement(
                                "select step, count(*) from %s where %s and state = 'pending' group by step"
                                        .formatted(table.getName(), IdRange.CONDITION)))
                        .queryList(row -> Map.entry(row.getString(1), row.getLong(2)))
                        .forEach(step -> countsByStep.merge(step.getKey(), step.getValue(), Long::sum)));
        return countsByStep;
    }

    /** Returns true if the input of a pending task of {@code step} lacks the row of {@code requiredStep}. */
    public static boolean hasInputWithoutRow(
            SqlSession sql, TaskTable table, long runId, String step, String requiredStep) {
        return IdRange.streamRanges(sql, table.getName(), runId)
                .anyMatch(range -> range.bindTo(sql.createStatement("""
                select exists (select from %s where %s and state = 'pending' and step = :step and input::json -> :requiredStep is null)
                """.formatted(table.getName(), IdRange.CONDITION)))
                        .bind("step", step)
                        .bind("requiredStep", requiredStep)
                        .queryBoolean());
    }
}
