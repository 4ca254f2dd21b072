package dev.fanout.producer.internal.run;

import dev.fanout.api.BadInputException;
import dev.fanout.api.RunSummary;
import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.inbox.InboxRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.report.TaskDetailsQueries;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunLock;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.sink.TableSchemaManager;
import dev.fanout.store.task.FanInChanges;
import dev.fanout.store.task.KeyedTaskRepository;
import dev.fanout.store.task.TaskControlRepository;
import dev.fanout.store.task.TaskSubmitter;
import dev.fanout.store.task.TaskTable;
import java.util.List;
import java.util.stream.Stream;

/** Cancels and retries single tasks, also while their run is active. Thread-safe. */
public final class TaskControlService {
    private static final int MAX_CANCEL_REQUESTS_PER_BATCH = 100;

    private final Database database;
    private final DefinitionCache definitions;

    public TaskControlService(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /** Returns false if the task has ended already. An unknown {@code id} throws a {@link NotFoundException}. */
    public boolean cancelTask(long id) {
        return database.queryInTransaction(transaction -> InboxRepository.cancelTask(transaction, id)
                || cancelRunTask(transaction, TaskDetailsQueries.getStoredTask(transaction, id)));
    }

    /** Applies one batch of the cancellations that applications have committed, and returns its size. */
    public long applyCancelRequests() {
        List<InboxRepository.CancelRequest> requests =
                database.query(sql -> InboxRepository.listCancelRequests(sql, MAX_CANCEL_REQUESTS_PER_BATCH));
        IsolatedIteration.runForEach(
                requests,
                request -> database.executeInTransaction(transaction -> {
                    if (InboxRepository.takeCancelRequest(transaction, request.id())
                            && !InboxRepository.cancelTask(transaction, request.taskId())) {
                        TaskDetailsQueries.findStoredTask(transaction, request.taskId())
                                .ifPresent(task -> cancelRunTask(transaction, task));
                    }
                }));
        return requests.size();
    }

    private boolean cancelRunTask(Transaction transaction, TaskDetails task) {
        Long runId = task.runId();
        if (runId == null) {
            return false;
        }
        RunLock.acquireShared(transaction, runId);
        RunCounters counters = new RunCounters();
        if (!TaskControlRepository.cancelTask(transaction, runId, task.id(), counters)) {
            return false;
        }
        FanInChanges.recordEndedTasks(
                transaction,
                RunRepository.findContext(transaction, definitions, runId).orElseThrow(),
                List.of(task.id()));
        KeyedTaskRepository.releaseTasks(transaction, task.job(), runId, List.of(task.id()));
        counters.writeDeltas(transaction, runId);
        return true;
    }

    /** Runs a dead, cancelled or scheduled task now. If its run has ended, the run becomes active again with {@code job}. */
    public void retryTask(long id, JobDefinition job) {
        database.executeInTransaction(transaction -> {
            if (InboxRepository.makeTaskDue(transaction, id)) {
                return;
            }
            Long runId = TaskDetailsQueries.getStoredTask(transaction, id).runId();
            if (runId != null) {
                RunLock.acquireExclusive(transaction, runId);
            }
            TaskDetails task = TaskDetailsQueries.getStoredTask(transaction, id);
            if (runId == null || !task.canBeRetried()) {
                throw new BadInputException(
                        "only a dead, cancelled or scheduled task can be retried; the state of task " + id + " is "
                                + task.state());
            }
            resetTasks(transaction, RunRepository.getRun(transaction, runId), job, Stream.of(List.of(id)), true);
        });
    }

    /** Retries the dead tasks of a queue run, which may be active, and returns their count. */
    public long retryDeadTasks(long runId, JobDefinition job) {
        return database.queryInTransaction(transaction -> {
            RunLock.acquireExclusive(transaction, runId);
            RunSummary run = RunRepository.getRun(transaction, runId);
            if (run.dead() == 0) {
                throw new BadInputException("run " + runId + " has no dead tasks to retry");
            }
            resetTasks(
                    transaction,
                    run,
                    job,
                    IdRange.streamTaskRanges(transaction, runId)
                            .map(range -> TaskControlRepository.listDeadIds(transaction, range)),
                    false);
            return run.dead();
        });
    }

    private void resetTasks(
            Transaction transaction,
            RunSummary run,
            JobDefinition job,
            Stream<List<Long>> idBatches,
            boolean isUrgent) {
        RunLifecyclePolicy.requireTaskRetryable(run);
        if (run.hasEnded()) {
            RunUpdates.restartRun(transaction, run.id(), JobRepository.updateCurrentDefinition(transaction, job));
        }
        RunContext context =
                RunRepository.findContext(transaction, definitions, run.id()).orElseThrow();
        TableSchemaManager.prepareTables(transaction, context.steps());
        RunCounters counters = new RunCounters();
        idBatches.forEach(ids -> {
            FanInChanges.recordResetTasks(transaction, context, ids);
            TaskControlRepository.resetTasks(transaction, run.id(), ids, counters);
            TaskSubmitter.submitTasks(transaction, context, ids, isUrgent, counters);
        });
        if (run.hasEnded()) {
            TaskInputValidator.validatePendingTasks(transaction, context.steps(), TaskTable.TASKS, run.id());
        }
        counters.writeDeltas(transaction, run.id());
        RunNotificationListener.sendNotification(transaction, run.job());
    }
}
