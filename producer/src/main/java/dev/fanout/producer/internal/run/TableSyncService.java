package dev.fanout.producer.internal.run;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.RowCounts;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.Tolerance;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunState;
import dev.fanout.store.sink.SavedKeyTable;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies {@code min_rows} and {@code missing} in the transaction that ends a run. */
final class TableSyncService {
    private final Transaction transaction;
    private final RunSummary run;
    private final RunContext context;

    TableSyncService(Transaction transaction, RunSummary run, RunContext context) {
        this.transaction = transaction;
        this.run = run;
        this.context = context;
    }

    /** Returns {@code end}, or a failure if a table breaks its limits. A run that fails removes no row from any table. */
    RunLifecyclePolicy.RunEnd syncTables(RunLifecyclePolicy.RunEnd end) {
        RunLifecyclePolicy.RunEnd checkedEnd = end.state() == RunState.SUCCEEDED
                ? findShortTable().map(TableSyncService::createFailure).orElse(end)
                : end;
        if (!context.steps().hasRemoval() || run.plannedAt() == null) {
            return checkedEnd;
        }
        try {
            transaction.runInSavepoint(() -> removeMissingRows(checkedEnd.state()));
            return checkedEnd;
        } catch (StepException | DatabaseException e) {
            if (ErrorCategory.classify(e).isTransient()) {
                throw e;
            }
            return checkedEnd.state() == RunState.SUCCEEDED
                    ? createFailure("missing removed nothing: " + e.getMessage())
                    : checkedEnd;
        }
    }

    private static RunLifecyclePolicy.RunEnd createFailure(String reason) {
        return new RunLifecyclePolicy.RunEnd(RunState.FAILED, reason);
    }

    private Optional<String> findShortTable() {
        return context.steps().steps().stream()
                .flatMap(step -> Stream.ofNullable(step.save()))
                .filter(save -> !context.isReplay()
                        && countSavedRows(save) < save.sync().minRowCount())
                .findFirst()
                .map(save -> "the run saved %d rows to %s, and min_rows is %d"
                        .formatted(
                                countSavedRows(save),
                                save.getTableName(),
                                save.sync().minRowCount()));
    }

    private long countSavedRows(SaveTarget save) {
        RowCounts counts = run.tables().get(save.getTableName());
        return counts == null ? 0 : counts.countSavedRows();
    }

    /** The tables of later steps go first, because their rows can refer to those of earlier steps. */
    private void removeMissingRows(RunState endState) {
        RemovalPolicy.RunFacts facts = new RemovalPolicy.RunFacts(
                run,
                endState,
                RunRepository.coversWholeJob(transaction, run.id()),
                context.retryGeneration() > 1,
                RunRepository.listStepsWithSkippedTasks(transaction, run.id()),
                RunRepository.listStepsWithEmptySource(transaction, run.id()));
        Map<String, List<Step>> stepsByTable = context.steps().steps().stream()
                .filter(Step::hasRemoval)
                .sorted(Comparator.comparingInt(Step::index).reversed())
                .collect(Collectors.groupingBy(
                        step -> requireNonNull(step.save()).getTableName(), LinkedHashMap::new, Collectors.toList()));
        RunCounters counters = new RunCounters();
        for (List<Step> steps : stepsByTable.values()) {
            Step step = steps.get(0);
            RunCounters.StepCounters delta = counters.getTableCounters(step);
            delta.removalSkipped =
                    RemovalPolicy.findObstacle(facts, context.steps(), steps).orElse(null);
            SavedKeyTable.lockTable(transaction, step).ifPresent(table -> {
                if (delta.removalSkipped == null) {
                    Optional<String> emptyStep = RemovalPolicy.findEmptyStep(facts, context.steps(), steps);
                    SavedKeyTable.Removal removal =
                            table.removeMissingRows(transaction, context, emptyStep.isPresent());
                    requireWithinLimit(requireNonNull(step.save()), removal);
                    delta.removed = removal.removedCount();
                    if (removal.retainedCount() > 0) {
                        delta.removalSkipped =
                                "step %s had an empty result, so %d missing rows stay until a later run misses them too"
                                        .formatted(emptyStep.orElseThrow(), removal.retainedCount());
                    }
                } else {
                    table.compactKeys(transaction, context);
                }
            });
        }
        transaction.checkDeferredConstraints();
        counters.writeDeltas(transaction, run.id());
    }

    private void requireWithinLimit(SaveTarget save, SavedKeyTable.Removal removal) {
        Tolerance maxRemoved = requireNonNull(save.sync().removal()).maxRemoved();
        long missingCount = removal.removedCount() + removal.retainedCount();
        if (missingCount > 0 && countSavedRows(save) == 0 && !maxRemoved.isUnlimited()) {
            throw StepException.permanent(
                    ErrorCode.LIMIT,
                    "the run saw no row for %s; if the source is really empty, set max_removed: 100%% and run twice"
                            .formatted(save.getTableName()));
        }
        if (!maxRemoved.allowsCount(missingCount, removal.totalCount())) {
            throw StepException.permanent(
                    ErrorCode.LIMIT,
                    "%d of the job's %d rows in %s are missing, and max_removed is %s; check the source, or raise max_removed and run again"
                            .formatted(missingCount, removal.totalCount(), save.getTableName(), maxRemoved));
        }
    }
}
