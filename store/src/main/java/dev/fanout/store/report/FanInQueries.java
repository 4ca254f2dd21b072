package dev.fanout.store.report;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.SqlSession;
import java.util.List;

/** Queries the fan-ins of a run whose tasks do not exist yet. */
public final class FanInQueries {
    /** The fan-ins of one step. {@code blocked} is how many of the {@code waiting} ones have a dead or cancelled task. */
    public record FanInCounts(String step, long waiting, long blocked) {}

    /** A fan-in that runs only after a retry. {@code input} has the rows that its step reads. */
    public record BlockedFanIn(String step, JsonNode input, long total, long dead, long cancelled) {}

    private static final String IS_BLOCKED = "not continues_on_dead and dead + cancelled > 0";

    private FanInQueries() {}

    public static List<FanInCounts> countFanIns(SqlSession sql, long runId) {
        return sql.createStatement("""
                set local statement_timeout = 0;
                select step, count(*), count(*) filter (where %s) from fanout.fan_in where run_id = :runId group by step order by step
                """.formatted(IS_BLOCKED))
                .bind("runId", runId)
                .queryList(row -> new FanInCounts(row.getString(1), row.getLong(2), row.getLong(3)));
    }

    /** An input of over 16 KiB is truncated, and returned as a string. */
    public static List<BlockedFanIn> listBlockedFanIns(SqlSession sql, long runId, int limit) {
        return sql.createStatement("""
                select step, case when octet_length(input) <= 16384 then input::jsonb - '@groups' - '@credentials'
                                  else to_jsonb(split_part(left(input, 1000), '"@credentials"', 1)) end,
                       total, dead, cancelled
                from fanout.fan_in where run_id = :runId and %s order by group_id limit :limit
                """.formatted(IS_BLOCKED))
                .bind("runId", runId)
                .bind("limit", limit)
                .queryList(row -> new BlockedFanIn(
                        row.getString(1),
                        Json.parseStored(row.getString(2)),
                        row.getLong(3),
                        row.getLong(4),
                        row.getLong(5)));
    }
}
