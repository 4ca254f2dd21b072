package dev.fanout.store.run;

import dev.fanout.api.Priority;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import java.time.Duration;
import java.util.Optional;

/** The runs that contain enqueued tasks. Such a run is open, and takes more tasks, until its {@code planned_at} is set. */
public final class QueueRunRepository {
    /** A condition on {@code fanout.run r}. */
    public static final String IS_OPEN = "r.finished_at is null and r.planned_at is null and r.cause = 'queue'";

    private QueueRunRepository() {}

    /** Returns an open run, and locks it in shared mode, so that it cannot end before the transaction does. */
    public static Optional<RunContext> lockOpenRun(
            Transaction transaction, DefinitionCache definitions, long definitionId, Priority priority) {
        String condition = " where " + IS_OPEN + " and definition_id = :definitionId and priority = :priority";
        return transaction
                .createStatement("select pg_advisory_xact_lock_shared" + RunLock.formatKey("r.id")
                        + " from fanout.run r" + condition + ";" + RunRepository.SELECT_CONTEXT + condition)
                .bind("definitionId", definitionId)
                .bind("priority", priority.getLabel())
                .queryFirst(row -> RunRepository.readContext(transaction, definitions, row));
    }

    /**
     * Closes the open runs that have reached {@code maxAge} or {@code maxTaskCount}, or have not changed for
     * {@code maxIdleTime}.
     */
    public static void closeRuns(SqlSession sql, Duration maxAge, long maxTaskCount, Duration maxIdleTime) {
        sql.createStatement("""
                update fanout.run set planned_at = clock_timestamp() where id = any(array(
                  select id from fanout.run r where %s and (started_at < now() - :maxAge::interval or (
                    select sum(total) >= :maxTaskCount or max(updated_at) < now() - :maxIdleTime::interval from fanout.run_counter where run_id = r.id))
                  for no key update skip locked))
                """.formatted(IS_OPEN))
                .bind("maxAge", maxAge)
                .bind("maxTaskCount", maxTaskCount)
                .bind("maxIdleTime", maxIdleTime)
                .execute();
    }
}
