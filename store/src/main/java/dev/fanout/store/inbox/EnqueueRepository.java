package dev.fanout.store.inbox;

import dev.fanout.api.BadInputException;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls the SQL functions that applications also use. They lock nothing but a key, so they may run in an application's
 * transaction.
 */
public final class EnqueueRepository {
    private static final String RUN_AT =
            "coalesce(%s::timestamptz, clock_timestamp() + nullif(%s::bigint, 0) * interval '1ms')";

    private static final String ENQUEUE_ONE = "select fanout.enqueue(:job, :payload::jsonb, :key::text, "
            + RUN_AT.formatted(":runAt", ":delay") + ", :priority, :context::jsonb)";

    private static final String ENQUEUE_WITH_KEYS = """
                select fanout.enqueue(job, payload::jsonb, key, %s, priority, context::jsonb)
                from unnest(:job::text[], :payload::text[], :key::text[], :runAt::text[], :delay::text[], :priority::text[], :context::text[])
                  as task (job, payload, key, run_at, delay, priority, context)
                """.formatted(RUN_AT.formatted("run_at", "delay"));

    private static final String ENQUEUE_WITHOUT_KEYS = """
                select fanout.enqueue_batch(:job::text[], :payload::text[]::jsonb[],
                                            array(select %s from unnest(:runAt::text[], :delay::text[]) as task (run_at, delay)),
                                            :priority::text[], :context::text[]::jsonb[])
                """.formatted(RUN_AT.formatted("run_at", "delay"));

    /** The parameters of the statements, except for the key. */
    private static final Map<String, Function<NewTask, @Nullable String>> PARAMETERS = Map.of(
            "job", NewTask::job,
            "payload", NewTask::payload,
            "runAt", task -> task.options().runAt().map(Instant::toString).orElse(null),
            "delay", task -> String.valueOf(task.options().delay().toMillis()),
            "priority", task -> task.options().priority().getLabel(),
            "context",
                    task -> task.options().context().isEmpty()
                            ? null
                            : Json.write(Json.toTree(task.options().context())));

    private EnqueueRepository() {}

    /** Returns the id of each of {@code tasks}. A rejected task throws a {@link BadInputException}. */
    public static List<Long> enqueueTasks(SqlSession sql, List<NewTask> tasks) {
        return executeEnqueue(sql, "", tasks);
    }

    /**
     * As {@link #enqueueTasks}, but fails with contention instead of waiting for a key that an open transaction has
     * inserted.
     */
    public static List<Long> enqueueWithoutWaiting(SqlSession sql, List<NewTask> tasks) {
        return executeEnqueue(sql, "set local lock_timeout = '20ms';", tasks);
    }

    private static List<Long> executeEnqueue(SqlSession sql, String setup, List<NewTask> tasks) {
        boolean isSingle = tasks.size() == 1;
        boolean bindsKeys =
                isSingle || tasks.stream().anyMatch(task -> task.options().key().isPresent());
        SqlStatement statement = sql.createStatement(
                setup + (isSingle ? ENQUEUE_ONE : bindsKeys ? ENQUEUE_WITH_KEYS : ENQUEUE_WITHOUT_KEYS));
        BiConsumer<String, Function<NewTask, @Nullable String>> binder = (name, getter) -> statement.bind(
                name,
                isSingle
                        ? getter.apply(tasks.get(0))
                        : tasks.stream().map(getter).toList());
        PARAMETERS.forEach(binder);
        if (bindsKeys) {
            binder.accept("key", task -> task.options().key().orElse(null));
        }
        return translateRejection(() -> statement.queryList(row -> row.getLong(1)));
    }

    public static void requestCancel(SqlSession sql, long taskId) {
        translateRejection(() -> sql.createStatement("select fanout.cancel(:taskId::bigint)")
                .bind("taskId", taskId)
                .queryStrings());
    }

    /** Returns false if {@code job} has no task with {@code key}. */
    public static boolean requestCancel(SqlSession sql, String job, String key) {
        return translateRejection(() -> sql.createStatement("select fanout.cancel(:job::text, :key::text)")
                .bind("job", job)
                .bind("key", key)
                .queryBoolean());
    }

    private static <T> T translateRejection(Supplier<T> call) {
        try {
            return call.get();
        } catch (DatabaseException e) {
            throw switch (e.getSqlState()) {
                case "42704" -> new NotFoundException(e.getReason());
                case "3F000" -> new BadInputException("the connection's database does not contain Fanout's schema", e);
                default -> e.isBadData() ? new BadInputException(e.getReason(), e) : e;
            };
        }
    }
}
