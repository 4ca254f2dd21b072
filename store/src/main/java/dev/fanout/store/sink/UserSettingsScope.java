package dev.fanout.store.sink;

import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.TransactionSettings;
import java.time.Duration;
import java.time.ZoneId;

/**
 * Gives users' statements PostgreSQL's default settings inside one of Fanout's transactions, and undoes what they
 * change.
 */
record UserSettingsScope(
        SqlSession sql, String applicationName, String lockTimeout, String idleTimeout, boolean wasReadOnly) {
    /** Applies the user's settings, and returns the previous values that {@link #RESTORE_SETTINGS} needs. */
    private static final String APPLY_SETTINGS = """
            set local enable_seqscan to default;
            select current_setting('application_name'), current_setting('lock_timeout'), current_setting('idle_in_transaction_session_timeout'),
                   current_setting('transaction_read_only')::boolean, set_config('statement_timeout', :timeoutMillis, true), set_config('TimeZone', :zone, true)
            """;

    private static final String RESTORE_SETTINGS =
            "reset session authorization; reset role; reset all; close all; unlisten *;" + TransactionSettings.APPLY
                    + """
            ;
            select current_setting('transaction_read_only')::boolean, pg_advisory_unlock_all(), set_config('application_name', :applicationName, false),
                   set_config('lock_timeout', :lockTimeout, true), set_config('idle_in_transaction_session_timeout', :idleTimeout, true)
            """;

    static UserSettingsScope enter(SqlSession sql, Duration statementTimeout, ZoneId zone) {
        return sql.createStatement(APPLY_SETTINGS)
                .bind("timeoutMillis", String.valueOf(statementTimeout.toMillis()))
                .bind("zone", zone.getId())
                .queryOne(row -> new UserSettingsScope(
                        sql, row.getString(1), row.getString(2), row.getString(3), row.getBoolean(4)));
    }

    /**
     * Returns false if a statement has made the transaction read-only. That cannot be undone, and the next write would
     * fail with the same SQLSTATE as on a standby.
     */
    boolean tryRestore() {
        boolean isReadOnly = sql.createStatement(RESTORE_SETTINGS)
                .bind("applicationName", applicationName)
                .bind("lockTimeout", lockTimeout)
                .bind("idleTimeout", idleTimeout)
                .queryBoolean();
        return !isReadOnly || wasReadOnly;
    }
}
