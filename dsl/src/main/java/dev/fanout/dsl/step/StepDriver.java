package dev.fanout.dsl.step;

import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.source.ExternalRowSource;
import dev.fanout.dsl.source.RowStream;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.internal.json.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs steps within one transaction. It passes the entries of a {@link StepEvaluator} to a {@link StepSink}, and runs the
 * steps that the evaluator defers, in batches: {@code unique} checks, files and statements. Not thread-safe.
 */
public final class StepDriver {
    private final StepSequence steps;
    private final EvaluationRules rules;
    private final SourceReader sourceReader;
    private final StepSink sink;
    private final StepOutput deferredSteps = new StepOutput();
    private long entryCount;
    private long deferredRowCount;

    public StepDriver(StepSequence steps, EvaluationRules rules, SourceReader sourceReader, StepSink sink) {
        this.steps = steps;
        this.rules = rules;
        this.sourceReader = sourceReader;
        this.sink = sink;
    }

    /** Runs {@code step}, and the inline steps after it. */
    public void runStep(Step step, TaskInput input) {
        StepEvaluator evaluator = new StepEvaluator(steps, rules);
        evaluator.addInput(step, input);
        drainEvaluator(evaluator);
    }

    /** Runs the steps after {@code step} for each of {@code rows}, which replace the output of {@code step}. */
    public void runNextSteps(Step step, Variables variables, RowStream rows) {
        StepEvaluator evaluator = new StepEvaluator(steps, rules);
        rows.forEachChunk(step.batchSize(), chunk -> {
            evaluator.addChildSteps(
                    step,
                    variables,
                    step.batchSize() == 0 ? chunk.get(0) : Json.createArray().addAll(chunk));
            drainEvaluator(evaluator);
        });
    }

    public void drainEvaluator(StepEvaluator evaluator) {
        evaluator.drainEntries(this::addEntry);
    }

    /** Adds an entry that was evaluated earlier, for example on a task thread. */
    public void addEntry(StepOutput.Entry entry) {
        if (!(entry instanceof StepOutput.DeferredStep)) {
            sink.addEntry(entry);
        } else {
            deferredSteps.add(entry);
        }
        // If a batch of several tasks exceeds this limit, its caller splits the batch in half.
        rules.limit().checkEntryCount(entry.step(), ++entryCount);
        if (deferredSteps.isBatchFull()) {
            runDeferredBatch();
        }
    }

    /** Runs all deferred steps, and writes all entries. */
    public void flush() {
        while (!deferredSteps.getEntries().isEmpty()) {
            runDeferredBatch();
        }
        sink.flush();
    }

    private void runDeferredBatch() {
        sink.flush();
        deferredSteps.drainByStep().stream()
                .map(entries -> removeDuplicates(StepOutput.filterByType(StepOutput.DeferredStep.class, entries)))
                .toList()
                .forEach(batch -> batch.forEach(this::runDeferredStep));
    }

    /** {@code batch} contains one or more entries of one step. */
    private List<StepOutput.DeferredStep> removeDuplicates(List<StepOutput.DeferredStep> batch) {
        List<String> values = batch.stream()
                .map(StepOutput.DeferredStep::unique)
                .filter(Objects::nonNull)
                .toList();
        if (values.isEmpty()) {
            return batch;
        }
        Set<String> newValues =
                new HashSet<>(sink.recordAndFilterNewValues(batch.get(0).step(), values));
        return batch.stream()
                .filter(entry -> entry.unique() == null || newValues.remove(entry.unique()))
                .toList();
    }

    private void runDeferredStep(StepOutput.DeferredStep deferred) {
        StepEvaluator evaluator = new StepEvaluator(steps, rules);
        if (deferred.step().hasExternalSource()) {
            readExternalRows(deferred.step(), deferred.input(), evaluator);
        } else {
            evaluator.addCheckedStep(deferred.step(), deferred.input());
        }
        drainEvaluator(evaluator);
        deferredRowCount += evaluator.getEvaluatedRowCount();
        // A transaction may store several tasks, so only the limit of a run applies to this sum.
        RowLimit.RUN.checkEvaluatedCount(deferred.step(), deferredRowCount);
    }

    private void readExternalRows(Step step, Variables variables, StepEvaluator evaluator) {
        if (step.source() instanceof StepSource.Sql) {
            // A statement sees the effects of all earlier rows.
            flush();
        }
        RowStream rows;
        try {
            rows = ExternalRowSource.openRows(step, variables, sourceReader);
        } catch (StepException e) {
            evaluator.addFailedSource(step, variables, e);
            return;
        }
        AtomicLong rowCount = new AtomicLong();
        rows.forEachChunk(step.batchSize(), chunk -> {
            evaluator.addRows(step, variables, chunk, rowCount.getAndAdd(chunk.size()));
            drainEvaluator(evaluator);
        });
        if (rowCount.get() == 0) {
            evaluator.addRows(step, variables, List.of(), 0);
        }
    }
}
