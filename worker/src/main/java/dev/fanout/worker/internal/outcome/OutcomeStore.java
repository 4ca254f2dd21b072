package dev.fanout.worker.internal.outcome;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.step.FreshColumns;
import dev.fanout.dsl.step.RowLimit;
import dev.fanout.dsl.step.StepDriver;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.sink.CommitCallbackExecutor;
import dev.fanout.store.sink.RunSourceReader;
import dev.fanout.store.sink.TableUpserter;
import dev.fanout.store.task.FailedAttemptRepository;
import dev.fanout.store.task.FanInChanges;
import dev.fanout.store.task.KeyedTaskRepository;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.OutcomeRepository;
import dev.fanout.store.task.StepOutputWriter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The transaction that stores outcomes. Not thread-safe, because it caches the column types of users' tables. */
public final class OutcomeStore {
    private final Database database;
    private final String workerName;
    private final TableUpserter upserter = new TableUpserter();
    private final CommitCallbackExecutor callbackExecutor = new CommitCallbackExecutor();

    public OutcomeStore(Database database, String workerName) {
        this.database = database;
        this.workerName = workerName;
    }

    /**
     * Stores one or more outcomes of one run. Only outcomes that pass the generation check produce rows, child tasks and
     * counter updates, so the call can be repeated safely when the result of its commit is unknown.
     */
    public void storeOutcomes(List<Outcome> outcomes) {
        RunContext run = outcomes.get(0).task().run();
        try {
            database.executeInTransaction(transaction -> {
                List<Outcome> accepted = OutcomeRepository.applyOutcomes(transaction, run.id(), workerName, outcomes);
                RunCounters counters = new RunCounters();
                accepted.forEach(outcome -> countOutcome(outcome, counters));
                storeOutput(transaction, run, accepted, counters);
                callbackExecutor.runCallbacks(transaction, accepted);
                FailedAttemptRepository.recordFailures(transaction, run.id(), workerName, accepted);
                accepted.stream()
                        .filter(outcome -> outcome.kind() == Outcome.Kind.ABORTED)
                        .findFirst()
                        .ifPresent(outcome -> RunUpdates.recordAbortReason(
                                transaction,
                                run.id(),
                                requireNonNull(outcome.failure()).formatTruncatedMessage()));
                OutcomeRepository.enqueueNextGeneration(transaction, run, accepted);
                releaseKeys(transaction, run, accepted);
                FanInChanges.recordOutcomes(transaction, run, accepted);
                counters.writeDeltas(transaction, run.id());
            });
        } catch (RuntimeException e) {
            upserter.clearCache();
            throw e;
        }
    }

    private static void releaseKeys(Transaction transaction, RunContext run, List<Outcome> outcomes) {
        List<Long> ids = outcomes.stream()
                .filter(Outcome::releasesKey)
                .map(outcome -> outcome.task().id())
                .toList();
        if (!ids.isEmpty()) {
            KeyedTaskRepository.releaseTasks(transaction, run.job().name(), run.id(), ids);
        }
    }

    private static void countOutcome(Outcome outcome, RunCounters counters) {
        RunCounters.StepCounters delta = counters.getStepCounters(outcome.task().step());
        delta.latestFailure = outcome.failure() == null ? delta.latestFailure : outcome.failure();
        switch (outcome.kind()) {
            case SUCCEEDED -> delta.succeeded++;
            case SKIPPED -> {
                delta.skipped++;
                delta.truncated += outcome.failure() == null ? 0 : 1;
            }
            case DEAD, ABORTED -> delta.dead++;
            case RETRY -> delta.retries++;
            case DEFERRED, AWAITING_HANDLER, REASSIGNED -> {}
        }
    }

    private void storeOutput(Transaction transaction, RunContext run, List<Outcome> outcomes, RunCounters counters) {
        RunSourceReader sourceReader = new RunSourceReader(transaction, run.id(), RowLimit.TASK);
        Map<Rerun, Boolean> isSupersededByRerun = new HashMap<>();
        Predicate<Rerun> isSuperseded = rerun -> isSupersededByRerun.computeIfAbsent(
                rerun,
                unused -> RunRepository.hasLaterSuccess(transaction, run.job().name(), rerun.runTime(), rerun.runId()));
        StepDriver driver = new StepDriver(
                run.steps(),
                run.getTaskRules(),
                sourceReader,
                new StepOutputWriter(
                        transaction, run, rows -> saveRows(transaction, run, rows, isSuperseded, counters), counters));
        for (Outcome outcome : outcomes) {
            if (outcome.output() != null) {
                outcome.output().getEntries().forEach(driver::addEntry);
            }
        }
        driver.flush();
        sourceReader.dropTemporaryTables();
    }

    /** Once a later run has succeeded, a retry or a replay updates only the columns that come from its fresh result. */
    private void saveRows(
            Transaction transaction,
            RunContext run,
            List<StepOutput.SavedRow> rows,
            Predicate<Rerun> isSuperseded,
            RunCounters counters) {
        rows.stream()
                .collect(Collectors.groupingBy(
                        row -> Optional.ofNullable(row.rerun()).filter(isSuperseded),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .forEach((superseded, group) -> upserter.upsertAllVersions(
                        transaction,
                        run,
                        group,
                        step -> superseded
                                .map(rerun -> FreshColumns.find(run.steps(), step, rerun))
                                .orElse(requireNonNull(step.save()).columns()),
                        counters));
    }
}
