package dev.fanout.producer.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.producer.internal.PlanningFixture;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests that no statement changes all the tasks of a large run, which a {@code statement_timeout} could always cancel. */
class LargeRunTest {
    private static final int TASK_COUNT = 25_000;

    @AutoClose
    private final PlanningFixture fixture = new PlanningFixture();

    private final RunLifecycleService lifecycleService = fixture.createLifecycleService();
    private Path jobFile;
    private long runId;

    @BeforeEach
    void planRunAndLimitStatementSize() {
        jobFile = fixture.writeJob("steps: [{each: n, range: {from: 1, to: %d}}, {each: a, unique: $n, java: absent}]"
                .formatted(TASK_COUNT));
        runId = fixture.runJob(jobFile).id();
        fixture.queryRows("""
                create function limit_rows() returns trigger language plpgsql as $$ begin
                  if (select count(*) from changed) > 10000 then raise 'statement timeout' using errcode = '57014'; end if;
                  return null;
                end $$;
                create trigger on_update after update on fanout.task referencing old table as changed execute function limit_rows();
                create trigger on_delete after delete on fanout.task referencing old table as changed execute function limit_rows();
                create trigger on_delete after delete on fanout.dedup_key referencing old table as changed execute function limit_rows()
                """);
    }

    @Test
    void cancelEndsEveryTask() {
        assertThat(lifecycleService.cancelRun(runId).cancelled()).isEqualTo(TASK_COUNT);
        assertThat(fixture.countRows("fanout.task where state = 'cancelled'")).isEqualTo(TASK_COUNT);
    }

    @Test
    void retryEnqueuesEveryTask() {
        fixture.queryRows("update fanout.run set failure_reason = 'aborted'");
        lifecycleService.endRunIfComplete(runId);

        lifecycleService.retryRun(runId, JobFileParser.load(jobFile));

        assertThat(fixture.getRun(runId).pending()).isEqualTo(TASK_COUNT);
        assertThat(fixture.countRows("fanout.outbox, unnest(task_ids) where generation = 2"))
                .isEqualTo(TASK_COUNT);
    }

    @Test
    void deletionRemovesEveryRow() {
        lifecycleService.cancelRun(runId);

        assertThat(lifecycleService.deleteExpiredRun(fixture.jobName, Duration.ZERO))
                .isTrue();

        assertThat(fixture.countRows("fanout.task") + fixture.countRows("fanout.dedup_key"))
                .isZero();
    }
}
