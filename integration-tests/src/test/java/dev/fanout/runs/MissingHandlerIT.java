package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Handler;
import dev.fanout.fixture.FanoutTestExtension;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests an active run whose handler the job's current definition no longer has. */
class MissingHandlerIT {
    private static final String JOB = "steps: [{each: n, range: {from: 1, to: 12}}, {each: call, java: %s}]";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private static Handler createHandler(String name) {
        return FanoutTestExtension.createHandler(name, task -> List.of());
    }

    @Test
    void onlyTasksOfMissingHandlerWait() {
        long oldRun = fixture.getClient().start(fixture.writeJob(JOB.formatted("removed")));
        fixture.writeJob(JOB.formatted("current"));
        fixture.startScheduler();
        fixture.startWorker(createHandler("current"));

        assertThat(fixture.runJob(JOB.formatted("current")).succeeded()).isEqualTo(12);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.task where generation = 2 and state = 'pending'"))
                        .isEqualTo(12));
        fixture.startWorker(createHandler("removed"));

        assertThat(fixture.awaitRun(oldRun)).matches(run -> run.succeeded() == 12 && run.retries() == 0);
    }
}
