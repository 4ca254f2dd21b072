package dev.fanout.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.Job;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.Client;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class OnCommitIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private static void executeSql(Connection connection, String text) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(text);
        }
    }

    private static void injectFault(Connection connection, String fault) throws Exception {
        switch (fault) {
            case "throw" -> throw new IOException("thrown");
            case "block" -> Thread.sleep(600_000);
            case "commit()" -> connection.commit();
            case "catch" ->
                assertThatThrownBy(() -> executeSql(connection, "select 1 / 0")).isInstanceOf(SQLException.class);
            default -> executeSql(connection, fault);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                throw                     | thrown
                block                     | timed out after 5s
                commit()                  | cannot commit
                commit                    | cannot commit
                rollback                  | cannot commit
                catch                     | use a savepoint
                set transaction read only | onCommit
                """)
    void faultyCallbackFailsOnlyItsTask(String fault, String expectedError) {
        fixture.queryRows("create table effect (number integer)");
        Client client = fixture.startJob(Job.queue(fixture.jobName, Integer.class)
                .handler((number, task) -> task.onCommit(connection -> {
                    executeSql(connection, "insert into effect values (" + number + ")");
                    if (number == 25) {
                        injectFault(connection, fault);
                    }
                }))
                .attempts(1));

        List<Long> ids = client.enqueueAll(
                fixture.jobName, IntStream.range(0, 50).boxed().toList());
        fixture.testKit.awaitIdle();

        assertThat(fixture.queryRows("select count(*), count(distinct number), bool_or(number = 25) from effect"))
                .containsExactly("49|49|false");
        assertThat(client.getTask(ids.get(25)).error()).contains(expectedError);
        assertThat(fixture.queryRows("select succeeded, dead from fanout.runs")).containsExactly("49|1");
    }

    @Test
    void callbackOfFailedAttemptDoesNotRun() {
        fixture.queryRows("create table effect (attempt integer, seqscan text)");
        fixture.startJob(Job.queue(fixture.jobName, Integer.class)
                        .handler((number, task) -> {
                            task.onCommit(connection -> executeSql(
                                    connection,
                                    "insert into effect values (" + task.attempt()
                                            + ", current_setting('enable_seqscan'))"));
                            if (task.attempt() == 1) {
                                throw new IOException("failed");
                            }
                        })
                        .backoff(Duration.ZERO))
                .enqueue(fixture.jobName, 1);

        fixture.testKit.awaitIdle();

        assertThat(fixture.queryRows("select * from effect")).containsExactly("2|on");
    }
}
