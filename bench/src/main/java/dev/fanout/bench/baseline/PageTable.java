package dev.fanout.bench.baseline;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.fanout.bench.workload.SharedWorkloadState;
import dev.fanout.bench.workload.Workload;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

/** Stores the rows of the Java baselines, with the same upsert and table as Fanout. */
final class PageTable implements AutoCloseable {
    private final HikariDataSource pool = new HikariDataSource();

    PageTable(String databaseUrl) {
        URI url = URI.create(databaseUrl);
        String[] credentials = url.getUserInfo().split(":", 2);
        pool.setJdbcUrl(
                "jdbc:postgresql://" + url.getHost() + ":" + url.getPort() + url.getPath() + "?" + url.getQuery());
        pool.setUsername(credentials[0]);
        pool.setPassword(credentials[1]);
        pool.setMaximumPoolSize(Workload.THREADS_PER_WORKER + 4);
    }

    static PageTable fromEnvironment() {
        return new PageTable(requireNonNull(System.getenv("FANOUT_DB")));
    }

    DataSource getDataSource() {
        return pool;
    }

    void upsertRows(SharedWorkloadState.Page page) {
        executeUpsert("values (?, ?::jsonb)", page.id(), toJson(page));
    }

    void upsertRows(List<SharedWorkloadState.Page> pages) {
        executeUpsert(
                "select unnest(?::bigint[]), unnest(?::text[])::jsonb",
                pages.stream().mapToLong(SharedWorkloadState.Page::id).toArray(),
                pages.stream().map(PageTable::toJson).toArray(String[]::new));
    }

    private static String toJson(SharedWorkloadState.Page page) {
        try {
            return Json.getMapper().writeValueAsString(page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void executeUpsert(String rowsSql, Object id, Object body) {
        try (Connection connection = pool.getConnection();
                PreparedStatement insert = connection.prepareStatement("insert into page (id, body) " + rowsSql
                        + " on conflict (id) do update set body = excluded.body")) {
            insert.setObject(1, id);
            insert.setObject(2, body);
            insert.execute();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
