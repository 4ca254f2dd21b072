package dev.fanout.producer.internal.run;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.outbox.OutboxRepository;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunFileRepository;
import dev.fanout.store.run.RunLock;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunState;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.sink.TableSchemaManager;
import dev.fanout.store.task.FanInChanges;
import dev.fanout.store.task.FanInRepository;
import dev.fanout.store.task.KeyedTaskRepository;
import dev.fanout.store.task.TaskControlRepository;
import dev.fanout.store.task.TaskRepository;
import dev.fanout.store.task.TaskState;
import dev.fanout.store.task.TaskSubmitter;
import dev.fanout.store.task.TaskTable;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Ends, cancels, retries and deletes runs, as {@link RunLifecyclePolicy} permits. Each transaction acquires the
 * {@link RunLock} before it reads the run.
 */
public final class RunLifecycleService {
    private final Database database;
    private final DefinitionCache definitions;

    public RunLifecycleService(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /**
     * Ends a run if {@link RunLifecyclePolicy#decideEnd} says so, and starts its hook. Returns empty if this call did
     * not end it.
     */
    public Optional<RunSummary> endRunIfComplete(long id) {
        return database.queryInTransaction(transaction -> {
            transaction.setLockTimeout(Duration.ofSeconds(1));
            RunSummary run = lockRun(transaction, id);
            if (!RunLifecyclePolicy.canEnd(run)) {
                return Optional.empty();
            }
            RunContext context = getContext(transaction, id);
            if (context.hasFanIn() && run.error() == null && run.pending() == 0) {
                FanInRepository.applyChanges(transaction, id);
                if (FanInService.submitReadyTasks(transaction, context)) {
                    return Optional.empty();
                }
            }
            return RunLifecyclePolicy.decideEnd(run, context.getTolerance())
                    .map(new TableSyncService(transaction, run, context)::syncTables)
                    .map(end -> endRun(transaction, run, context, end));
        });
    }

    /** Returns true if ending the run {@code id} reads all the keys of a table, which can take long. */
    public boolean hasSlowEnd(long id) {
        return database.query(sql -> RunRepository.findContext(sql, definitions, id))
                .filter(run -> run.steps().hasRemoval())
                .isPresent();
    }

    public RunSummary cancelRun(long id) {
        return cancelRun(id, RunLifecyclePolicy::requireCancellable);
    }

    void cancelRunIfActive(long id) {
        cancelRun(id, run -> {});
    }

    private RunSummary cancelRun(long id, Consumer<RunSummary> precondition) {
        return database.queryInTransaction(transaction -> {
            RunLock.terminatePlanningBackend(transaction, id);
            RunSummary run = lockRun(transaction, id);
            precondition.accept(run);
            if (run.hasEnded()) {
                return run;
            }
            RunContext context = getContext(transaction, id);
            RunSummary cancelled =
                    endRun(transaction, run, context, new RunLifecyclePolicy.RunEnd(RunState.CANCELLED, run.error()));
            TaskControlRepository.recordCancellation(transaction, TaskControlRepository.Cancellation.ofRun(context));
            return cancelled;
        });
    }

    /**
     * Restarts the ended run {@code id} with {@code job}, which becomes the current definition. Returns the number of
     * tasks reset to pending.
     */
    public long retryRun(long id, JobDefinition job) {
        return database.queryInTransaction(transaction -> {
            RunSummary run = lockRun(transaction, id);
            StepSequence steps = RunCause.of(run.cause()).getSteps(job);
            RunLifecyclePolicy.requireRetryable(run, steps);
            RunUpdates.restartRun(transaction, id, JobRepository.updateCurrentDefinition(transaction, job));
            FanInChanges.recordAllStates(transaction, getContext(transaction, id), -1);
            TaskRepository.resetTasks(transaction, id);
            TaskInputValidator.validatePendingTasks(transaction, steps, TaskTable.TASKS, id);
            submitPendingTasks(transaction, id);
            return run.countRetryableTasks();
        });
    }

    /** Publishes and counts the pending tasks of a run that were not created by planning. */
    public void submitPendingTasks(Transaction transaction, long id) {
        RunContext run = getContext(transaction, id);
        TableSchemaManager.prepareTables(transaction, run.steps());
        TaskSubmitter.submitRun(transaction, run);
        RunCounters.recountTasks(transaction, id);
    }

    /** Dismisses the dead tasks of a finished run, and returns their count. */
    public long dismissDeadTasks(long id) {
        return database.queryInTransaction(transaction -> {
            RunSummary run = lockRun(transaction, id);
            RunLifecyclePolicy.requireDismissible(run);
            TaskRepository.finishTasks(transaction, id, TaskState.DISMISSED);
            RunCounters.recountTasks(transaction, id);
            return run.dead();
        });
    }

    /** Deletes one run of {@code job} that finished more than {@code retention} ago. Returns true if one was deleted. */
    public boolean deleteExpiredRun(String job, Duration retention) {
        return database.queryInTransaction(transaction -> {
            Optional<Long> id = RunRepository.findExpiredRun(transaction, job, retention);
            // The run may have been retried before the lock was acquired.
            if (id.isEmpty()
                    || !RunLock.tryAcquireExclusive(transaction, id.get())
                    || !RunRepository.findExpiredRun(transaction, job, retention)
                            .equals(id)) {
                return false;
            }
            RunUpdates.deleteRun(transaction, id.get());
            return true;
        });
    }

    private static RunSummary lockRun(Transaction transaction, long id) {
        RunLock.acquireExclusive(transaction, id);
        return RunRepository.getRun(transaction, id);
    }

    private RunContext getContext(Transaction transaction, long id) {
        return RunRepository.findContext(transaction, definitions, id).orElseThrow();
    }

    private RunSummary endRun(
            Transaction transaction, RunSummary run, RunContext context, RunLifecyclePolicy.RunEnd end) {
        if (run.pending() > 0) {
            cancelPendingTasks(transaction, context);
        }
        if (context.hasFanIn()) {
            FanInRepository.applyChanges(transaction, run.id());
        }
        RunUpdates.markFinished(transaction, run.id(), end.state(), end.reason());
        if (end.state() == RunState.CANCELLED || (end.state() == RunState.SUCCEEDED && run.dead() == 0)) {
            RunFileRepository.deleteFiles(transaction, run.id());
        }
        OutboxRepository.deleteRunEntries(transaction, run.job(), run.id());
        context.cause()
                .findHook(end.state())
                .filter(hook -> !hook.getSteps(context.job()).steps().isEmpty())
                .ifPresent(hook -> RunUpdates.insertHookRun(transaction, run.id(), hook));
        if (context.cause() == RunCause.BACKFILL) {
            BackfillLauncher.startNextRuns(transaction, run.job());
        }
        return RunRepository.getRun(transaction, run.id());
    }

    private static void cancelPendingTasks(Transaction transaction, RunContext run) {
        FanInChanges.recordAllStates(transaction, run, -1);
        TaskRepository.finishTasks(transaction, run.id(), TaskState.CANCELLED);
        FanInChanges.recordAllStates(transaction, run, 1);
        KeyedTaskRepository.releaseRun(transaction, run.job().name(), run.id());
        RunCounters.recountTasks(transaction, run.id());
    }
}
