package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests that jobs with slow statements leave connections and planners for a small job. */
@Tag("slow")
class ConnectionIsolationIT {
    private static final int SLOW_JOB_COUNT = 12;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{each: b, sql: select pg_sleep(600)}]",
                "[{each: a, get: SITE/item/1}, {each: b, sql: select pg_sleep(600)}]"
            })
    void smallJobFinishesBesideSlowStatements(String slowSteps) {
        fixture.httpServer.addDelayedRoute("/item", 0);
        IntStream.range(0, SLOW_JOB_COUNT)
                .forEach(index -> fixture.getClient()
                        .start(fixture.writeJob(
                                fixture.jobName + "-" + index, "partitions: 1\ntimeout: 1h\nsteps: " + slowSteps)));
        fixture.startProcess("up", "--port", "0");
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.countRows(
                        "pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"))
                .isEqualTo(SLOW_JOB_COUNT));

        long run = fixture.getClient()
                .start(fixture.writeJob(
                        FanoutTestExtension.buildFetchSteps("item", 20) + "  - {each: quick, sql: select 1}"));

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.getClient().run(run).hasSucceeded()).isTrue());
    }
}
