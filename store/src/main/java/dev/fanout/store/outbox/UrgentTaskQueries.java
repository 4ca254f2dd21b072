package dev.fanout.store.outbox;

import dev.fanout.store.jdbc.SqlSession;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the published tasks that start ahead of the backlog: those of high priority, retries and next pages. */
public final class UrgentTaskQueries {
    private static final int MAX_ENTRIES_PER_PAGE = 200;

    /** A position in a job's urgent entries: after the task {@code taskId} of the entry at {@code position}. */
    public record Cursor(long position, long taskId) {
        public static final Cursor START = new Cursor(0, 0);
    }

    /** The identity of a task's message, and its partition. */
    public record UrgentTask(long runId, String step, long id, int generation, int partition) {}

    /** {@code next} equals the requested cursor if there was nothing to read. */
    public record Page(List<UrgentTask> tasks, Cursor next) {}

    private record Row(Cursor cursor, @Nullable UrgentTask task) {}

    private UrgentTaskQueries() {}

    /** Returns up to {@code limit} tasks of {@code partitions} that follow {@code after}. Some of them may have ended. */
    public static Page getPage(SqlSession sql, String job, int[] partitions, Cursor after, int limit) {
        // The last row of each entry has no partition. It moves the cursor past the entry.
        List<Row> rows = sql.createStatement("""
                select o.urgent_position, o.run_id, o.step, o.generation, t.id, t.partition
                from (select * from fanout.outbox where job = :job and urgent_position >= :position
                      order by urgent_position limit :maxEntryCount) o,
                  lateral (select id, %1$s as partition from unnest(o.task_ids) id where %1$s = any(:partitions)
                           union all select :endId::bigint, null) t
                where (o.urgent_position, t.id) > (:position, :taskId)
                order by o.urgent_position, t.id limit :limit
                """.formatted(OutboxRepository.TASK_PARTITION))
                .bind("job", job)
                .bind("partitions", partitions)
                .bind("partitionCount", 1)
                .bind("position", after.position())
                .bind("taskId", after.taskId())
                .bind("endId", Long.MAX_VALUE)
                .bind("maxEntryCount", MAX_ENTRIES_PER_PAGE)
                .bind("limit", limit)
                .queryList(row -> new Row(
                        new Cursor(row.getLong("urgent_position"), row.getLong("id")),
                        row.getObject("partition") == null
                                ? null
                                : new UrgentTask(
                                        row.getLong("run_id"),
                                        row.getString("step"),
                                        row.getLong("id"),
                                        row.getInt("generation"),
                                        row.getInt("partition"))));
        return new Page(
                rows.stream().map(Row::task).filter(Objects::nonNull).toList(),
                rows.isEmpty() ? after : rows.get(rows.size() - 1).cursor());
    }
}
