package dev.fanout.store.replay;

import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.task.TaskTable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Copies the tasks that a range of task messages references. The references are collected in a temporary table. */
public final class ReplayRepository {
    private ReplayRepository() {}

    /**
     * Creates the temporary tables that the other methods use. They last for the transaction. A reference's id is that
     * of the original task, and its run_id is always 0.
     */
    public static void createTemporaryTables(Transaction transaction) {
        transaction
                .createStatement("""
                create temporary table task_reference (run_id bigint default 0, id bigint, source_run_id bigint, source_id bigint,
                  primary key (run_id, id)) on commit drop;
                create temporary table deleted_task (id bigint primary key) on commit drop;
                create temporary table %s (run_id bigint, id bigint generated always as identity, origin_id bigint, step text, input text,
                  state text default 'pending', primary key (run_id, id)) on commit drop
                """.formatted(TaskTable.REPLAY_PREVIEW.getName()))
                .execute();
    }

    /**
     * Records the tasks of {@code messages}; a task and its copies from earlier replays count as one. Returns the
     * number of newly referenced tasks whose runs have been deleted.
     *
     * @param finishedBefore if not null, only tasks that finished before this time and were not cancelled are recorded
     */
    public static long addReferences(
            Transaction transaction, String job, List<TaskMessage> messages, @Nullable Instant finishedBefore) {
        return transaction
                .createStatement("""
                with batch as (select run_id, array_agg(id) as ids from unnest(:runIds::bigint[], :ids::bigint[]) message (run_id, id) group by run_id),
                  referenced as (
                    insert into pg_temp.task_reference (id, source_run_id, source_id)
                    select coalesce(t.origin_id, t.id), t.run_id, t.id
                    from batch join fanout.run r on r.id = batch.run_id and r.job = :job and r.parent_id is null,
                      lateral (select * from fanout.task where run_id = batch.run_id and id = any(batch.ids) offset 0) t
                    where :finishedBefore::timestamptz is null or (t.finished_at < :finishedBefore and t.state <> 'cancelled')
                    on conflict do nothing),
                  deleted as (
                    insert into pg_temp.deleted_task (id)
                    select unnest(ids) from batch where not exists (select from fanout.run where id = batch.run_id)
                    on conflict do nothing returning id)
                select count(*) from deleted
                """)
                .bind("runIds", messages.stream().mapToLong(TaskMessage::run).toArray())
                .bind("ids", messages.stream().mapToLong(TaskMessage::task).toArray())
                .bind("job", job)
                .bind("finishedBefore", finishedBefore)
                .queryLong();
    }

    /** Inserts one copy of each referenced task. A copy's input includes the original {@code $run}. */
    public static void copyTasks(Transaction transaction, TaskTable table, long targetRunId) {
        IdRange.streamRanges(transaction, "pg_temp.task_reference", 0)
                .forEach(range -> range.bindTo(transaction.createStatement(
                                """
                insert into %s (run_id, origin_id, step, input)
                select :targetRunId::bigint, coalesce(t.origin_id, t.id), t.step,
                  case when t.origin_id is not null then t.input
                       else '{"run":' || (%s)::text || case when t.input = '{}' then '}' else ',' || substr(t.input, 2) end end
                from (select source_run_id, array_agg(source_id) as ids from pg_temp.task_reference where %s group by source_run_id) batch
                  join fanout.run r on r.id = batch.source_run_id,
                  lateral (select * from fanout.task where run_id = batch.source_run_id and id = any(batch.ids) offset 0) t
                order by 2
                """.formatted(table.getName(), RunRepository.RUN_VARIABLE, IdRange.CONDITION)))
                        .bind("targetRunId", targetRunId)
                        .execute());
    }
}
