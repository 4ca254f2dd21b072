package dev.fanout.producer.internal.run;

import dev.fanout.api.RunSummary;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunLock;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.task.FanInRepository;
import dev.fanout.store.task.TaskSubmitter;
import java.time.Duration;
import java.util.List;

/** Creates the tasks of fan-ins that are ready. Thread-safe. */
public final class FanInService {
    private final Database database;
    private final DefinitionCache definitions;

    public FanInService(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /** Advances an active run unless another process does, and returns the number of changes that it applied. */
    public long advanceRun(long runId) {
        return database.queryInTransaction(transaction -> {
            transaction.setLockTimeout(Duration.ofSeconds(1));
            RunLock.acquireShared(transaction, runId);
            if (!FanInRepository.tryLockChanges(transaction, runId)) {
                return 0L;
            }
            RunSummary run = RunRepository.getRun(transaction, runId);
            long changeCount = FanInRepository.applyChanges(transaction, runId);
            if (!run.hasEnded() && run.error() == null) {
                submitReadyTasks(
                        transaction,
                        RunRepository.findContext(transaction, definitions, runId)
                                .orElseThrow());
            }
            return changeCount;
        });
    }

    /** Returns true if a fan-in was ready. The caller has applied the run's changes in this transaction. */
    static boolean submitReadyTasks(Transaction transaction, RunContext run) {
        RunCounters counters = new RunCounters();

        List<FanInRepository.CreatedTask> tasks = FanInRepository.createReadyTasks(transaction, run.id());
        boolean hasReadyTasks = !tasks.isEmpty();
        while (!tasks.isEmpty()) {
            tasks.forEach(task -> counters.getStepCounters(task.step()).total++);
            TaskSubmitter.submitTasks(
                    transaction,
                    run,
                    tasks.stream().map(FanInRepository.CreatedTask::id).toList(),
                    true,
                    counters);
            tasks = FanInRepository.createReadyTasks(transaction, run.id());
        }
        counters.writeDeltas(transaction, run.id());
        return hasReadyTasks;
    }
}
