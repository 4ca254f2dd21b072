package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fanout.embedded.Ports;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests PgBouncer in transaction mode, with a user that has only the privileges that the manual requires. */
@Tag("slow")
class PgBouncerIT {
    private static final Path PGBOUNCER = Path.of("/usr/sbin/pgbouncer");
    private static final int POOL_SIZE = 4;
    private static final String SESSION_STATE_QUERY = """
                select concat_ws(' ', current_setting('enable_seqscan'), current_setting('jit'), current_setting('search_path'),
                  current_setting('idle_in_transaction_session_timeout'), (select count(*) from pg_listening_channels()),
                  (select count(*) from pg_prepared_statements),
                  (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()))
                """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private int port;

    @BeforeEach
    void startPgBouncer() throws IOException {
        assumeTrue(Files.isExecutable(PGBOUNCER), "pgbouncer is not installed");
        URI server = URI.create(fixture.getServers().database());
        String user = server.getPath().substring(1);
        fixture.queryRows("""
                drop schema fanout cascade;
                create role %1$s login password 'password';
                revoke all on database %1$s from public;
                grant connect, create, temporary on database %1$s to %1$s;
                grant create on schema public to %1$s
                """.formatted(user));
        port = Ports.findFreePort();
        fixture.writeFile("users.txt", "\"fanout\" \"\"\n");
        fixture.writeFile("pgbouncer.ini", """
                [databases]
                app = host=%1$s port=%2$d dbname=%3$s user=%3$s password=password
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %4$d
                unix_socket_dir =
                auth_type = trust
                auth_file = users.txt
                pool_mode = transaction
                default_pool_size = %5$d
                server_round_robin = 1
                """.formatted(server.getHost(), server.getPort(), user, port, POOL_SIZE));
        // PgBouncer does not run as root.
        fixture.startProcess(List.of("unshare", "--user", PGBOUNCER.toString(), "pgbouncer.ini"))
                .awaitLog("process up");
        fixture.environment.put("FANOUT_DB", "postgres://fanout@127.0.0.1:" + port + "/app");
        fixture.httpServer.addDelayedRoute("/item", 0);
    }

    /** Occupies every server connection at once, and returns the state of each. */
    private List<String> querySessionStates() throws SQLException {
        List<String> states = new ArrayList<>();
        for (int i = 0; i < POOL_SIZE; i++) {
            Connection connection = fixture.closeAfterTest(DriverManager.getConnection(
                    "jdbc:postgresql://127.0.0.1:" + port + "/app?user=fanout&prepareThreshold=0"));
            connection.setAutoCommit(false);
            ResultSet row = connection.createStatement().executeQuery(SESSION_STATE_QUERY);
            row.next();
            states.add(row.getString(1));
        }
        return states;
    }

    @Test
    void runAndReplayLeaveNoSessionState() throws SQLException {
        Path job = fixture.writeJob(
                "http: {concurrency: 8}\n" + FanoutTestExtension.buildFetchSteps("item", 300) + """
                - {each: next, sql: "set search_path = pg_catalog; select ${item.id} + 1 as id", save: {table: next, key: id, columns: {id: integer}}}
                """.indent(2));
        ChildProcess worker = fixture.startProcess("worker");

        fixture.runCommand("run", job.toString()).assertSuccess();
        fixture.runCommand("replay", fixture.jobName, "--since", "1h").assertSuccess();
        fixture.runCommand("lag").assertSuccess();

        assertThat(worker.stop().stderr()).doesNotContain("WARN", "ERROR");
        assertThat(fixture.queryRows("select (select count(*) from next), sum(retries) from fanout.runs"))
                .containsExactly("300|0");
        assertThat(querySessionStates()).containsOnly("on on \"$user\", public 0 0 0 0");
    }

    @Test
    void longStatementIsNotMistakenForUnresponsiveConnection() {
        fixture.queryRows("create sequence execution; grant all on execution to public");
        Path job = fixture.writeJob("steps: [{each: a, sql: \"select nextval('execution'), pg_sleep(16)\"}]");

        fixture.runCommand("run", job.toString()).assertSuccess();

        assertThat(fixture.queryRows("select last_value from execution")).containsExactly("1");
    }
}
