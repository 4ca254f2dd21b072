package dev.fanout.producer.internal.queue;

import dev.fanout.api.Priority;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.producer.internal.run.RunLauncher;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.inbox.InboxRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.run.QueueRunRepository;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.sink.TableSchemaManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves a job's due tasks from the inbox into its open queue runs, of which there is one for each priority. */
public final class InboxMover {
    private static final Logger log = LoggerFactory.getLogger(InboxMover.class);

    /** A run is deleted as a whole, so its age and size are bounded. */
    private static final Duration MAX_RUN_AGE = Duration.ofHours(1);

    private static final long MAX_RUN_TASK_COUNT = 1_000_000;
    private static final Duration MAX_RUN_IDLE_TIME = Duration.ofMinutes(1);

    private final Database database;
    private final DefinitionCache definitions;

    public InboxMover(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /** Moves one batch, and returns its size. */
    public int moveDueTasks(InboxRepository.DueWork work) {
        return database.queryInTransaction(transaction -> {
            JobDefinition job = definitions.getDefinition(transaction, work.definitionId(), work.definitionNonce());
            // The order within a key takes precedence over the priority.
            boolean isKeyed = job.steps().steps().get(1).limits().perKey() != null;
            List<InboxRepository.DueTask> tasks = InboxRepository.lockDueTasks(transaction, job.name(), !isKeyed);
            Map<Priority, RunContext> runsByPriority = new EnumMap<>(Priority.class);
            Map<Long, RunCounters> countersByRun = new TreeMap<>();
            for (List<InboxRepository.DueTask> segment : splitByPriority(tasks)) {
                RunContext run = runsByPriority.computeIfAbsent(
                        segment.get(0).priority(),
                        priority -> lockOrOpenRun(transaction, job, work.definitionId(), priority));
                InboxRepository.moveTasks(
                        transaction,
                        run,
                        segment.stream().map(InboxRepository.DueTask::id).toList(),
                        countersByRun.computeIfAbsent(run.id(), unused -> new RunCounters()));
            }
            countersByRun.forEach((runId, counters) -> counters.writeDeltas(transaction, runId));
            return tasks.size();
        });
    }

    /** Splits {@code tasks} wherever the priority changes. */
    private static List<List<InboxRepository.DueTask>> splitByPriority(List<InboxRepository.DueTask> tasks) {
        List<List<InboxRepository.DueTask>> segments = new ArrayList<>();
        for (int start = 0, end = 1; end <= tasks.size(); end++) {
            if (end == tasks.size()
                    || tasks.get(end).priority() != tasks.get(start).priority()) {
                segments.add(tasks.subList(start, end));
                start = end;
            }
        }
        return segments;
    }

    private RunContext lockOrOpenRun(Transaction transaction, JobDefinition job, long definitionId, Priority priority) {
        return QueueRunRepository.lockOpenRun(transaction, definitions, definitionId, priority)
                .orElseGet(() -> {
                    prepareTables(job);
                    long runId = RunLauncher.insertQueueRun(transaction, job.name(), definitionId, priority);
                    RunNotificationListener.sendNotification(transaction, job.name());
                    return RunRepository.findContext(transaction, definitions, runId)
                            .orElseThrow();
                });
    }

    /** If a table is unusable, the tasks still move. They then fail with the same error, and can be retried. */
    private void prepareTables(JobDefinition job) {
        try {
            database.executeInTransaction(transaction -> TableSchemaManager.prepareTables(transaction, job.steps()));
        } catch (StepException | DatabaseException e) {
            if (ErrorCategory.classify(e).isTransient()) {
                throw e;
            }
            log.warn("The tables of {} cannot be prepared: {}", job.name(), e.getMessage());
        }
    }

    /** Closes the open runs that are old, large or idle. They end with their last task. */
    public void closeRuns() {
        database.execute(sql -> QueueRunRepository.closeRuns(sql, MAX_RUN_AGE, MAX_RUN_TASK_COUNT, MAX_RUN_IDLE_TIME));
    }
}
