package dev.fanout.store.cluster;

import dev.fanout.store.jdbc.SqlSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stores the state of each circuit breaker, as a document that workers interpret. */
public final class CircuitRepository {
    /** A state that no worker has updated for this long is discarded. */
    private static final Duration STATE_TTL = Duration.ofMinutes(10);

    /** {@code version} is 0 for a new resource, and {@code state} is null if it has expired. */
    public record Entry(
            String resource,
            long version,
            boolean isRestricted,
            @Nullable String state) {}

    /** {@code nowMillis} is the database's time. */
    public record Snapshot(long nowMillis, List<Entry> entries) {}

    private CircuitRepository() {}

    /** Returns the entries of {@code resources}, and of all restricted resources. */
    public static Snapshot loadSnapshot(SqlSession sql, Collection<String> resources) {
        List<Entry> entries = new ArrayList<>();
        List<Long> times = sql.createStatement("""
                select (extract(epoch from now()) * 1000)::bigint, resource, version, is_restricted,
                       case when updated_at > now() - :ttl::interval then state end
                from (select) clock left join (
                  select * from fanout.circuit where resource = any(:resources::text[])
                  union all
                  select * from fanout.circuit
                  where is_restricted and updated_at > now() - :ttl::interval and resource <> all(:resources::text[])) circuit on true
                """)
                .bind("resources", resources)
                .bind("ttl", STATE_TTL)
                .queryList(row -> {
                    if (row.getString(2) != null) {
                        entries.add(new Entry(row.getString(2), row.getLong(3), row.getBoolean(4), row.getString(5)));
                    }
                    return row.getLong(1);
                });
        return new Snapshot(times.get(0), entries);
    }

    /** Stores each entry whose version is still the stored one, and returns the resources of those entries. */
    public static List<String> replaceEntries(SqlSession sql, List<Entry> entries) {
        return sql.createStatement("""
                set local synchronous_commit = off;
                insert into fanout.circuit as c (resource, version, is_restricted, state)
                select resource, version + 1, is_restricted, state::jsonb
                from unnest(:resources::text[], :versions::bigint[], :restrictions::boolean[], :states::text[])
                       as entry (resource, version, is_restricted, state)
                order by resource
                on conflict (resource) do update
                set version = excluded.version, is_restricted = excluded.is_restricted, state = excluded.state, updated_at = now()
                where c.version = excluded.version - 1
                returning resource
                """)
                .bind("resources", entries.stream().map(Entry::resource).toList())
                .bind("versions", entries.stream().mapToLong(Entry::version).toArray())
                .bind("restrictions", entries.stream().map(Entry::isRestricted).toArray(Boolean[]::new))
                .bind("states", entries.stream().map(Entry::state).toArray(String[]::new))
                .queryStrings();
    }

    public static void deleteExpiredEntries(SqlSession sql) {
        sql.createStatement("""
                delete from fanout.circuit where resource = any(array(
                  select resource from fanout.circuit where updated_at < now() - :ttl::interval for update skip locked))
                """).bind("ttl", STATE_TTL).execute();
    }
}
