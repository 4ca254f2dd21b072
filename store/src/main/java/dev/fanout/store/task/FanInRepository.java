package dev.fanout.store.task;

import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepLink;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The fan-ins of runs. One process at a time applies a run's {@link FanInChanges}, and creates the tasks of the fan-ins
 * that are then ready.
 */
public final class FanInRepository {
    /** A change has up to several thousand groups. */
    private static final int MAX_CHANGES_PER_STATEMENT = 200;

    /** Adds the rows of {@code change} to their fan-ins. An upsert always uses the index, unlike an update with a join. */
    private static final String APPLY_CHANGES = """
                applied as (
                  insert into fanout.fan_in as f (run_id, group_id, step, depth, continues_on_dead, input, total, succeeded, skipped, dead, cancelled)
                  select :runId, group_id, step, 0, false, '', total, succeeded, skipped, dead, cancelled
                  from (select group_id, coalesce(sum(total), 0) as total, coalesce(sum(succeeded), 0) as succeeded,
                               coalesce(sum(skipped), 0) as skipped, coalesce(sum(dead), 0) as dead, coalesce(sum(cancelled), 0) as cancelled
                        from change group by group_id) summed,
                    lateral (select step from fanout.fan_in where run_id = :runId and group_id = summed.group_id offset 0) existing
                  on conflict (run_id, group_id, step) do update
                  set is_counted = true, total = f.total + excluded.total, succeeded = f.succeeded + excluded.succeeded,
                      skipped = f.skipped + excluded.skipped, dead = f.dead + excluded.dead, cancelled = f.cancelled + excluded.cancelled)
                """;

    public record CreatedTask(long id, String step) {}

    private FanInRepository() {}

    /** {@code fanIns} belong to one step.  */
    static void insertFanIns(Transaction transaction, RunContext run, List<StepOutput.FanIn> fanIns) {
        Step step = fanIns.get(0).step();
        transaction
                .createStatement("""
                insert into fanout.fan_in (run_id, step, depth, continues_on_dead, group_id, input)
                select :runId, :step, :depth, :continuesOnDead, * from unnest(:groupIds::text[]::uuid[], :inputs::text[])
                """)
                .bind("runId", run.id())
                .bind("step", step.name())
                .bind("depth", step.link().parentIndex())
                .bind("continuesOnDead", step.link().trigger() == StepLink.Trigger.CHILDREN_ENDED)
                .bind("groupIds", fanIns.stream().map(StepOutput.FanIn::groupId).toList())
                .bind("inputs", fanIns.stream().map(StepOutput.FanIn::input).toList())
                .execute();
        FanInChanges.recordNewGroups(transaction, run, fanIns);
    }

    /** Returns the active runs of {@code job}, or of all jobs if it is null, that have changes to apply. */
    public static List<Long> listRunsWithChanges(SqlSession sql, @Nullable String job) {
        return sql.createStatement("""
                select id from fanout.run r where exists (select from fanout.fan_in_change where run_id > 0) and state = 'running'
                  and job = coalesce(:job, job) and exists (select from fanout.fan_in_change where run_id = r.id offset 0)
                """).bind("job", job).queryList(row -> row.getLong(1));
    }

    /** Returns false if another process is applying the run's changes. The caller holds the run lock. */
    public static boolean tryLockChanges(Transaction transaction, long runId) {
        return transaction
                .createStatement(
                        "select pg_try_advisory_xact_lock(hashtext('fanout.fan_in'), (:runId::bigint % 2147483647)::integer)")
                .bind("runId", runId)
                .queryBoolean();
    }

    /**
     * Applies every committed change of a run, and returns their number. The last statement leaves no change in its
     * snapshot, so the counts contain only whole transactions.
     */
    public static long applyChanges(Transaction transaction, long runId) {
        SqlStatement statement = transaction
                .createStatement("""
                with deleted as (
                  delete from fanout.fan_in_change where ctid = any(array(select ctid from fanout.fan_in_change where run_id = :runId limit :limit))
                  returning *),
                change as (select unnest(group_ids) as group_id, unnest(totals) as total, unnest(succeeded) as succeeded,
                                  unnest(skipped) as skipped, unnest(dead) as dead, unnest(cancelled) as cancelled
                           from deleted),
                %s
                select count(*) from deleted
                """.formatted(APPLY_CHANGES))
                .bind("runId", runId)
                .bind("limit", MAX_CHANGES_PER_STATEMENT);
        long totalCount = 0;
        long batchCount;
        do {
            batchCount = statement.queryLong();
            totalCount += batchCount;
        } while (batchCount == MAX_CHANGES_PER_STATEMENT);
        return totalCount;
    }

    /**
     * Replaces one batch of ready fan-ins with pending tasks, which the caller must submit. The deepest come first,
     * because the fan-ins above them must wait for their tasks too.
     */
    public static List<CreatedTask> createReadyTasks(Transaction transaction, long runId) {
        return transaction
                .createStatement("""
                with ready as (
                  delete from fanout.fan_in where ctid = any(array(
                    select ctid from fanout.fan_in
                    where run_id = :runId and is_ready and depth = (select max(depth) from fanout.fan_in where run_id = :runId and is_ready)
                    limit :limit))
                  returning *),
                change as (select unnest(string_to_array(%s, ',')::uuid[]) as group_id, 1 as total, 0 as succeeded, 0 as skipped, 0 as dead, 0 as cancelled
                           from ready),
                %s
                insert into fanout.task (run_id, step, input)
                select :runId, step, format('{"children":{"total":%%s,"succeeded":%%s,"skipped":%%s,"dead":%%s,"cancelled":%%s}',
                                            total, succeeded, skipped, dead, cancelled)
                                     || case when input = '{}' then '}' else ',' || substr(input, 2) end
                from ready returning id, step
                """.formatted(FanInChanges.GROUPS, APPLY_CHANGES))
                .bind("runId", runId)
                .bind("limit", IdRange.MAX_ROWS)
                .queryList(row -> new CreatedTask(row.getLong(1), row.getString(2)));
    }

    /** Removes the dead index entries that every poll would otherwise scan. {@code sql} must be unpooled. */
    public static void vacuumChanges(SqlSession sql) {
        sql.createStatement("vacuum (skip_locked, index_cleanup on) fanout.fan_in_change")
                .execute();
    }
}
