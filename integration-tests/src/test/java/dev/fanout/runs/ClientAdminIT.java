package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.GiveUpException;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.internal.lag.JobHealth;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the administrative operations of {@link Client}. */
class ClientAdminIT {
    private static final String JOB =
            "partitions: 1\nsteps: [{each: n, range: {from: 1, to: 3}}, {each: call, java: call}]";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final List<Integer> succeededInputs = new CopyOnWriteArrayList<>();
    private volatile int rejectedInput;

    private RunSummary runJob() {
        fixture.startWorker(FanoutTestExtension.createHandler("call", task -> {
            if (task.row("n").asInt() == rejectedInput) {
                throw new GiveUpException("rejected");
            }
            succeededInputs.add(task.row("n").asInt());
            return List.of();
        }));
        return fixture.runJob(JOB);
    }

    @Test
    void retryRunsOnlyDeadTask() {
        rejectedInput = 2;
        long run = runJob().id();
        rejectedInput = 0;

        assertThat(fixture.getClient().retry(run)).isOne();

        assertThat(fixture.awaitRun(run).hasSucceeded()).isTrue();
        assertThat(succeededInputs).containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    void dismissDiscardsDeadTask() {
        long run = fixture.runJob("steps: [{each: n, list: [x], fields: {n: tonumber}}]")
                .id();

        assertThat(fixture.getClient().dismiss(run)).isOne();

        assertThat(fixture.getClient().run(run)).matches(summary -> summary.dismissed() == 1 && summary.dead() == 0);
    }

    @Test
    void replayRunsTasksInRangeAgain() {
        Instant startTime = runJob().startedAt();
        succeededInputs.clear();

        assertThat(fixture.getClient().replay(fixture.jobName, Instant.EPOCH, startTime.minusSeconds(60)))
                .isEmpty();
        fixture.awaitRun(fixture.getClient().replay(fixture.jobName, 0, 1, 3).orElseThrow());

        assertThat(succeededInputs).containsExactlyInAnyOrder(2, 3);
    }

    @Test
    void pauseLastsUntilResume() {
        String job = fixture.getClient().define("name: " + fixture.jobName + "\n" + JOB);

        fixture.getClient().pause(job);
        assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.PAUSED);
        fixture.getClient().resume(job);
        assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.IDLE);
    }
}
