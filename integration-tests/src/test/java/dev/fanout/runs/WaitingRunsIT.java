package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.concurrent.Threads;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class WaitingRunsIT {
    private static final int RUN_COUNT = 2_001;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private long countRowReads() {
        return Long.parseLong(fixture.queryRows(
                        "select sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) from pg_stat_user_tables where schemaname = 'fanout'")
                .get(0));
    }

    @Test
    void waitingRunsAreReadLessThanOnceASecond() {
        String job = fixture.getClient()
                .define("name: " + fixture.jobName + "\nsteps: [{each: n, list: []}, {each: call, java: absent}]");
        // The process caches its plans while the tables are empty, and no new statistics replace them.
        fixture.queryRows("""
                alter table fanout.run set (autovacuum_enabled = false);
                alter table fanout.run_counter set (autovacuum_enabled = false);
                analyze fanout.run, fanout.run_counter
                """);
        fixture.startProcess("up", "--port", "0").awaitLog("scheduler is up");
        IntStream.range(0, RUN_COUNT).forEach(index -> fixture.getClient().start(job, List.of(index)));
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.outbox where topic_id is not null"))
                        .isEqualTo(RUN_COUNT));

        // An idle session reports its statistics up to 10 s late, so the first window includes the planning.
        FanoutTestExtension.waitUntilAsserted(() -> {
            long initialCount = countRowReads();
            long startNanos = System.nanoTime();
            Threads.sleep(Duration.ofSeconds(20));
            assertThat((countRowReads() - initialCount)
                            / Duration.ofNanos(System.nanoTime() - startNanos).toSeconds())
                    .as(
                            "rows read per second; by index so far: %s",
                            fixture.queryRows(
                                    "select indexrelname, idx_scan, idx_tup_read from pg_stat_user_indexes order by 3 desc limit 5"))
                    .isLessThan(RUN_COUNT);
        });
    }
}
