package dev.fanout.producer.internal.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.producer.internal.run.RunSummaries;
import dev.fanout.store.run.RunState;
import java.util.List;
import org.junit.jupiter.api.Test;

class OverlapPolicyTest {
    private static final List<RunSummary> ACTIVE_RUN = List.of(RunSummaries.createRun(RunState.RUNNING, 3, 0));
    private static final List<RunSummary> COMPLETE_RUN = List.of(RunSummaries.createRun(RunState.RUNNING, 0, 0));

    @Test
    void triggerStartsRunIfNoneIsActive() {
        assertThat(OverlapPolicy.decide(false, false, List.of())).isEqualTo(new OverlapPolicy.StartRun());
    }

    @Test
    void activeRunSkipsTrigger() {
        assertThat(OverlapPolicy.decide(false, false, ACTIVE_RUN))
                .isEqualTo(new OverlapPolicy.Skip("run 7 is still active"));
    }

    @Test
    void completeRunPostponesTriggerUntilItHasEnded() {
        assertThat(OverlapPolicy.decide(false, false, COMPLETE_RUN)).isEqualTo(new OverlapPolicy.Postpone());
    }

    @Test
    void overlapIgnoresActiveRuns() {
        assertThat(List.of(ACTIVE_RUN, COMPLETE_RUN))
                .allSatisfy(runs ->
                        assertThat(OverlapPolicy.decide(true, false, runs)).isEqualTo(new OverlapPolicy.StartRun()));
    }

    @Test
    void pauseSkipsTriggerEvenWithOverlap() {
        assertThat(OverlapPolicy.decide(true, true, List.of())).isEqualTo(new OverlapPolicy.Skip("the job is paused"));
    }
}
