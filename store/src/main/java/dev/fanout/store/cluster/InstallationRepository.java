package dev.fanout.store.cluster;

import dev.fanout.internal.kafka.Installation;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.time.Instant;

/** Reads what all processes of an installation share: its id and its clock. */
public final class InstallationRepository {
    /** {@code isCopy} is also true before the location is first recorded. */
    record StoredInstallation(Installation installation, boolean isLocationCurrent, boolean isCopy) {}

    private static final String CURRENT_LOCATION = """
                (select concat(oid, '/', 'fanout.installation'::regclass::oid) as oids, fanout.get_server_id() as server_id,
                   current_setting('server_version_num')::integer / 10000 as server_major_version
                 from pg_database where datname = current_database()) location
                """;

    private InstallationRepository() {}

    /** A new server id does not indicate a copy if the major version has changed too, as it does with pg_upgrade. */
    static StoredInstallation getInstallation(SqlSession sql) {
        return sql.createStatement("""
                select id, owner_id, topic_prefix,
                  (i.oids, i.server_id) is not distinct from (location.oids, location.server_id) as is_location_current,
                  i.oids is distinct from location.oids
                    or (i.server_id <> location.server_id and i.server_major_version = location.server_major_version) as is_copy
                from fanout.installation i, %s
                """.formatted(CURRENT_LOCATION))
                .queryOne(row -> new StoredInstallation(
                        new Installation(row.getString("id"), row.getString("owner_id"), row.getString("topic_prefix")),
                        row.getBoolean("is_location_current"),
                        row.getBoolean("is_copy")));
    }

    static void lockInstallation(Transaction transaction) {
        transaction
                .createStatement("select from fanout.installation for update")
                .execute();
    }

    /** Replaces the owner id, and expires the heartbeats that were copied from the original database. */
    static void detachCopy(Transaction transaction) {
        transaction.createStatement("""
                update fanout.installation set owner_id = default;
                delete from fanout.worker;
                update fanout.job_source set heartbeat_at = '-infinity'
                """).execute();
    }

    static void recordLocationAndPrefix(Transaction transaction, String topicPrefix) {
        transaction
                .createStatement("""
                update fanout.installation set topic_prefix = :topicPrefix, oids = location.oids, server_id = location.server_id,
                  server_major_version = location.server_major_version
                from %s
                """.formatted(CURRENT_LOCATION))
                .bind("topicPrefix", topicPrefix)
                .execute();
    }

    /** Returns the database server's time, which is Fanout's only authoritative clock. */
    public static Instant getDatabaseTime(SqlSession sql) {
        return sql.createStatement("select now()").queryOne(row -> SqlSession.getInstant(row, "now"));
    }
}
