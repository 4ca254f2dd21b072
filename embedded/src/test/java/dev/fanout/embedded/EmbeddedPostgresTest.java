package dev.fanout.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EmbeddedPostgresTest {
    @TempDir
    static Path directory;

    private static EmbeddedPostgres postgres;
    private static int port;

    @BeforeAll
    static void startServer() throws IOException, InterruptedException {
        postgres = new EmbeddedPostgres(directory.toRealPath());
        port = postgres.ensureStarted();
    }

    @AfterAll
    static void stopServer() throws IOException, InterruptedException {
        postgres.stop();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                show fsync                                                          | on
                show synchronous_commit                                             | on
                show listen_addresses                                               | 127.0.0.1
                select distinct auth_method from pg_hba_file_rules                  | scram-sha-256
                """)
    void serverIsDurableAndPrivate(String query, String expectedValue) throws SQLException {
        try (Connection connection = DriverManager.getConnection(
                        "jdbc:postgresql://127.0.0.1:" + port + "/postgres", "postgres", postgres.readPassword());
                ResultSet rows = connection.createStatement().executeQuery(query)) {
            assertThat(rows.next()).isTrue();
            assertThat(rows.getString(1)).isEqualTo(expectedValue);
            assertThat(rows.next()).isFalse();
        }
    }

    @Test
    void passwordIsReadableOnlyByOwner() throws IOException {
        assertThat(Files.getPosixFilePermissions(directory.resolve("password")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }
}
