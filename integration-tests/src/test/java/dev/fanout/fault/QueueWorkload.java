package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Priority;
import dev.fanout.api.UnreachableException;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.PostgresAdmin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Enqueues ordered events in transactions, of which some roll back and some cancel a task, while the chaos test injects
 * faults.
 */
final class QueueWorkload {
    private static final String JOB = "events";
    private static final int ACCOUNT_COUNT = 7;

    private final FanoutTestExtension fixture;
    private int lastNumber;

    QueueWorkload(FanoutTestExtension fixture) {
        this.fixture = fixture;
        fixture.queryRows(
                "create table committed_event (number integer); create table applied_event (position bigint generated always as identity, number integer, account integer)");
        fixture.getClient().define("name: " + JOB + "\n" + """
                partitions: 6
                backoff: 100ms
                steps: [{each: event, queue: true}, {each: applied, java: event, concurrency: {max: 1, per: $event.account}}]
                """);
    }

    /** The table {@code committed_event} tells which transactions have committed, even if their result was lost. */
    void enqueueEvents() {
        try (Connection connection =
                        PostgresAdmin.openConnection(fixture.getServers().database());
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (int i = 0; i < 5; i++) {
                int number = ++lastNumber;
                long id = fixture.getClient()
                        .enqueue(
                                connection,
                                JOB,
                                Map.of("number", number, "account", number % ACCOUNT_COUNT),
                                EnqueueOptions.create()
                                        .withPriority(number % 4 == 0 ? Priority.HIGH : Priority.NORMAL));
                if (number % 11 == 0) {
                    fixture.getClient().cancelTask(connection, id);
                } else {
                    statement.execute("insert into committed_event values (" + number + ")");
                }
                if (number % 13 == 0) {
                    connection.rollback();
                } else {
                    connection.commit();
                }
            }
        } catch (SQLException | UnreachableException e) {
            LoggerFactory.getLogger(QueueWorkload.class).debug("The database is unavailable", e);
        }
    }

    void assertInvariants() {
        fixture.testKit.awaitIdle(FanoutTestExtension.TIMEOUT);
        assertThat(fixture.queryRows("select number from applied_event order by 1"))
                .as("applied events")
                .isNotEmpty()
                .isEqualTo(fixture.queryRows("select number from committed_event order by 1"));
        assertThat(
                        fixture.queryRows(
                                "select number from (select number, lag(number) over (partition by account order by position) as previous from applied_event) e where previous > number"))
                .as("events out of order")
                .isEmpty();
        assertThat(fixture.countRows("fanout.keyed_task")).as("leaked slots").isZero();
        System.out.printf(
                "%d of %d enqueued events were committed, and applied once in order%n",
                fixture.countRows("applied_event"), lastNumber);
        // An open queue run would otherwise end only after a minute.
        fixture.queryRows("update fanout.run set planned_at = now() where cause = 'queue' and planned_at is null");
    }
}
