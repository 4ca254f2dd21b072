package dev.fanout.store.jdbc;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * A batch of one run's rows in a table. Statements on a whole run work in batches, so that no {@code statement_timeout}
 * limits the size of a run.
 */
public record IdRange(long runId, long afterId, long lastId) {
    public static final int MAX_ROWS = 10_000;

    /** The condition whose parameters {@link #bindTo} binds. */
    public static final String CONDITION = "run_id = :runId and id > :afterId and id <= :lastId";

    /**
     * Returns consecutive ranges that cover the rows of {@code runId} in {@code table}. Each is queried when the
     * previous one has been consumed.
     */
    public static Stream<IdRange> streamRanges(SqlSession sql, String table, long runId) {
        return Stream.iterate(
                        findNextRange(sql, table, runId, 0),
                        Optional::isPresent,
                        range -> findNextRange(
                                sql, table, runId, range.orElseThrow().lastId()))
                .map(Optional::orElseThrow);
    }

    private static Optional<IdRange> findNextRange(SqlSession sql, String table, long runId, long afterId) {
        return sql.createStatement("""
                select max(id) from (select id from %s where run_id = :runId and id > :afterId order by id limit %d) batch having count(*) > 0
                """.formatted(table, MAX_ROWS))
                .bind("runId", runId)
                .bind("afterId", afterId)
                .queryFirst(row -> new IdRange(runId, afterId, row.getLong(1)));
    }

    /** Returns the ranges of the tasks of {@code runId}. */
    public static Stream<IdRange> streamTaskRanges(SqlSession sql, long runId) {
        return streamRanges(sql, "fanout.task", runId);
    }

    public SqlStatement bindTo(SqlStatement statement) {
        return statement.bind("runId", runId).bind("afterId", afterId).bind("lastId", lastId);
    }

    /** Deletes the rows of {@code runId} from {@code table}, in statements of {@code batchSize} rows. */
    public static void deleteRunRows(SqlSession sql, String table, long runId, int batchSize) {
        SqlStatement statement =
                sql.createStatement("""
                with deleted as (delete from %1$s where ctid = any(array(select ctid from %1$s where run_id = :runId limit :limit)) returning 1)
                select count(*) = :limit from deleted
                """.formatted(table)).bind("runId", runId).bind("limit", batchSize);
        boolean wasFullBatch;
        do {
            wasFullBatch = statement.queryBoolean();
        } while (wasFullBatch);
    }
}
