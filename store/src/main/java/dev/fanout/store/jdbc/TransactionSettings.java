package dev.fanout.store.jdbc;

/**
 * The settings of Fanout's transactions. They end with the transaction, because a connection pooler may then give the
 * session to another client.
 */
public final class TransactionSettings {
    /** An expression for the search path without Fanout's schema, which comes first for a database user named "fanout". */
    public static final String USER_SEARCH_PATH = """
                (select coalesce(string_agg(quote_ident(name), ','), 'public') from unnest(current_schemas(false)) name where name <> 'fanout')
                """;

    /**
     * The task table can grow from zero to millions of rows in one transaction, so its planner statistics are
     * unreliable. With sequential scans and JIT disabled, each statement has one plan. The idle timeout releases a
     * paused process's locks after 30 s.
     */
    public static final String APPLY = """
                select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true), set_config('TimeZone', 'UTC', true),
                  set_config('idle_in_transaction_session_timeout', '30s', true),
                  case when 'fanout' = any(current_schemas(false)) then set_config('search_path', %s, true) end
                """.formatted(USER_SEARCH_PATH);

    private TransactionSettings() {}

    /**
     * Makes PostgreSQL reuse one plan for {@code statement}. It would otherwise plan again for each array of ids, which
     * takes three times as long as executing for a few rows.
     */
    public static String withGenericPlan(String statement) {
        return "set local plan_cache_mode = force_generic_plan;" + statement + ";set local plan_cache_mode to default";
    }
}
