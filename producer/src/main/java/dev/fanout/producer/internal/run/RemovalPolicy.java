package dev.fanout.producer.internal.run;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.content.ContentFormat;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.store.run.RunState;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Decides whether a run has seen every row of a table, so that {@code missing} may remove the others. It does no I/O. */
final class RemovalPolicy {
    /** What the policy needs to know about a run that is about to end. */
    record RunFacts(
            RunSummary run,
            RunState endState,
            boolean coversWholeJob,
            boolean wasRetried,
            List<String> stepsWithSkippedTasks,
            List<String> stepsWithEmptySource) {}

    private RemovalPolicy() {}

    /** Returns why no row may be removed from the table that {@code savingSteps} save to. */
    static Optional<String> findObstacle(RunFacts facts, StepSequence steps, List<Step> savingSteps) {
        RunSummary run = facts.run();
        if (!facts.coversWholeJob()) {
            return Optional.of("only a scheduled or manual run without overrides sees every row");
        }
        if (run.dead() + run.dismissed() > 0) {
            return Optional.of("the run has dead tasks");
        }
        if (facts.endState() != RunState.SUCCEEDED) {
            return Optional.of("the run failed");
        }
        if (facts.wasRetried()) {
            return Optional.of("the run was retried, so it read its pages at different times");
        }
        if (run.truncated() > 0) {
            return Optional.of("a series of pages was truncated");
        }
        return savingSteps.stream()
                .flatMap(saving -> steps.streamPath(saving)
                        .filter(step -> step.index() != saving.index() || !skipsOnlyDeletedRecords(step)))
                .filter(step -> facts.stepsWithSkippedTasks().contains(step.name()))
                .findFirst()
                .map(step -> "step " + step.name() + " skipped a task that may have had rows");
    }

    /** Returns a step whose empty source may hide rows of the table that {@code savingSteps} save to. */
    static Optional<String> findEmptyStep(RunFacts facts, StepSequence steps, List<Step> savingSteps) {
        return savingSteps.stream()
                .flatMap(steps::streamPath)
                .map(Step::name)
                .filter(facts.stepsWithEmptySource()::contains)
                .findFirst();
    }

    /** A 404 or 410 for a single record says that it is gone. A skipped list says nothing about its rows. */
    private static boolean skipsOnlyDeletedRecords(Step step) {
        return step.source() instanceof StepSource.Request request
                && step.rows() == null
                && request.paging() == null
                && request.reader().format() != ContentFormat.CSV
                && request.reader().format() != ContentFormat.JSON_LINES
                && request.conditions().skip().conditions().isEmpty()
                && Set.of(404, 410).containsAll(request.conditions().skip().statuses());
    }
}
