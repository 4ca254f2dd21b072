package dev.fanout.producer.internal.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.Tolerance;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunState;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RunLifecyclePolicyTest {
    private static final StepSequence STEPS =
            JobFileParser.parse("job", "name: job\nsteps: [{each: a, java: a}]").steps();

    @ParameterizedTest
    @CsvSource(textBlock = """
        # planned, total, pending, dead, dismissed, error, final state
        false, 0, 0, 0, 0,      ,
        true,  5, 1, 0, 0,      ,
        true,  5, 1, 4, 0,      ,
        true,  0, 0, 0, 0,      , SUCCEEDED
        true,  5, 0, 0, 0,      , SUCCEEDED
        true,  5, 0, 1, 0,      , FAILED
        true,  5, 0, 0, 1,      , FAILED
        true,  5, 3, 1, 0, abort, FAILED
        false, 0, 0, 0, 0, plan , FAILED
        """)
    void activeRunEndsOnErrorOrWithItsLastTask(
            boolean isPlanned,
            long total,
            long pending,
            long dead,
            long dismissed,
            String error,
            RunState expectedState) {
        RunSummary run =
                RunSummaries.createRun(RunState.RUNNING, "manual", isPlanned, total, pending, dead, dismissed, error);

        assertThat(RunLifecyclePolicy.decideEnd(run, Tolerance.NONE))
                .isEqualTo(
                        Optional.ofNullable(expectedState).map(state -> new RunLifecyclePolicy.RunEnd(state, error)));
    }

    @Test
    void runAboveTaskLimitFails() {
        RunSummary run = RunSummaries.createRun(RunState.RUNNING, "manual", true, 100_000_001, 1, 0, 0, null);

        assertThat(RunLifecyclePolicy.decideEnd(run, Tolerance.NONE))
                .contains(new RunLifecyclePolicy.RunEnd(
                        RunState.FAILED, "the run passes the limit of 100,000,000 tasks"));
    }

    @Property(seed = "13")
    void activeRunIsNeverBothPlannedAndEnded(
            @ForAll boolean isPlanned, @ForAll boolean hasError, @ForAll @IntRange(max = 2) int pending) {
        RunSummary run = RunSummaries.createRun(
                RunState.RUNNING, "manual", isPlanned, pending, pending, 0, 0, hasError ? "error" : null);
        boolean isWaitingForTasks = isPlanned && !hasError && pending > 0;

        assertThat(List.of(RunLifecyclePolicy.needsPlanning(run), RunLifecyclePolicy.canEnd(run), isWaitingForTasks))
                .containsOnlyOnce(true);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "RUNNING")
    void finishedRunDoesNotEndAgain(RunState state) {
        assertThat(RunLifecyclePolicy.decideEnd(RunSummaries.createRun(state, 0, 0), Tolerance.NONE))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "RUNNING")
    void finishedRunCannotBeCancelled(RunState state) {
        assertThatThrownBy(() -> RunLifecyclePolicy.requireCancellable(RunSummaries.createRun(state, 0, 0)))
                .hasMessageContainingAll("run 7 has ended already", state.getLabel());
    }

    @ParameterizedTest
    @EnumSource(names = {"RUNNING", "CANCELLED"})
    void activeOrCancelledRunCannotBeRetried(RunState state) {
        assertThatThrownBy(() -> RunLifecyclePolicy.requireRetryable(RunSummaries.createRun(state, 0, 1), STEPS))
                .hasMessageContaining("only a failed run");
    }

    @Test
    void retryNeedsDeadTask() {
        assertThatCode(() -> RunLifecyclePolicy.requireRetryable(RunSummaries.createRun(RunState.FAILED, 0, 1), STEPS))
                .doesNotThrowAnyException();
        assertThatThrownBy(
                        () -> RunLifecyclePolicy.requireRetryable(RunSummaries.createRun(RunState.FAILED, 0, 0), STEPS))
                .hasMessageContaining("no dead or aborted tasks");
    }

    @Test
    void unplannedHookCanBeRetriedOnlyWhileJobDefinesIt() {
        RunSummary hook = RunSummaries.createRun(RunState.FAILED, "on_success", false, 0, 0, 0, 0, "error");

        assertThatCode(() -> RunLifecyclePolicy.requireRetryable(hook, STEPS)).doesNotThrowAnyException();
        assertThatThrownBy(() -> RunLifecyclePolicy.requireRetryable(hook, StepSequence.EMPTY))
                .hasMessageContaining("start a new run");
    }

    @Test
    void activeRunCannotBeDismissed() {
        assertThatThrownBy(() -> RunLifecyclePolicy.requireDismissible(RunSummaries.createRun(RunState.RUNNING, 1, 1)))
                .hasMessageContaining("still running");
    }

    @ParameterizedTest
    @CsvSource({
        "SCHEDULE,SUCCEEDED,ON_SUCCESS",
        "MANUAL,FAILED,ON_FAILURE",
        "MANUAL,CANCELLED,",
        "REPLAY,SUCCEEDED,",
        "APPLICATION,FAILED,",
        "ON_FAILURE,FAILED,"
    })
    void onlyScheduledAndManualRunsStartHooks(RunCause cause, RunState state, RunCause expectedHook) {
        assertThat(cause.findHook(state)).isEqualTo(Optional.ofNullable(expectedHook));
    }

    @ParameterizedTest
    @CsvSource({
        "0, 1, FAILED",
        "2, 2, SUCCEEDED",
        "2, 3, FAILED",
        "0.1%, 20, SUCCEEDED",
        "0.1%, 21, FAILED",
        "100%, 20000, SUCCEEDED"
    })
    void runSucceedsWithToleratedDeadTasks(String tolerance, long deadCount, RunState expectedState) {
        RunSummary run = RunSummaries.createRun(RunState.RUNNING, "manual", true, 20_000, 0, deadCount, 0, null);

        assertThat(RunLifecyclePolicy.decideEnd(run, Tolerance.parse(tolerance)))
                .contains(new RunLifecyclePolicy.RunEnd(expectedState, null));
    }

    @Test
    void succeededRunCanBeRetriedOnlyWithDeadTask() {
        assertThatCode(() ->
                        RunLifecyclePolicy.requireRetryable(RunSummaries.createRun(RunState.SUCCEEDED, 0, 1), STEPS))
                .doesNotThrowAnyException();
        assertThatThrownBy(() ->
                        RunLifecyclePolicy.requireRetryable(RunSummaries.createRun(RunState.SUCCEEDED, 0, 0), STEPS))
                .hasMessageContaining("only a failed run");
    }
}
