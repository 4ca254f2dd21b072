package dev.fanout.store.task;

import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepLimits;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Passes pending tasks on to the outbox or, if their step has a limit per key, to the queue of their key. */
public final class TaskSubmitter {
    private TaskSubmitter() {}

    /**
     * Submits the pending tasks among {@code ids}, in that order. A task whose key cannot be evaluated is dead, and is
     * added to {@code counters}.
     */
    public static void submitTasks(
            Transaction transaction, RunContext run, List<Long> ids, boolean isUrgent, RunCounters counters) {
        Map<Long, PendingTask> tasksById = TaskRepository.loadPendingTasks(transaction, run, ids).stream()
                .collect(Collectors.toMap(PendingTask::id, task -> task));
        ids.stream()
                .map(tasksById::get)
                .filter(Objects::nonNull)
                .collect(Collectors.groupingBy(PendingTask::step))
                .forEach((stepName, tasks) -> {
                    Step step = run.steps().findStep(stepName);
                    StepLimits.PerKey limit =
                            step == null ? null : step.limits().perKey();
                    if (limit == null) {
                        TaskRepository.addOutboxEntries(transaction, tasks, isUrgent || run.isHighPriority());
                    } else {
                        addKeyedTasks(transaction, tasks, limit, counters);
                    }
                });
    }

    /** Submits every pending task of a run that has none in the outbox. The caller recounts the run. */
    public static void submitRun(Transaction transaction, RunContext run) {
        IdRange.streamTaskRanges(transaction, run.id())
                .forEach(range -> submitTasks(
                        transaction, run, TaskRepository.listPendingIds(transaction, range), false, new RunCounters()));
    }

    private static void addKeyedTasks(
            Transaction transaction, List<PendingTask> tasks, StepLimits.PerKey limit, RunCounters counters) {
        List<PendingTask> keyedTasks = new ArrayList<>();
        List<String> keys = new ArrayList<>();
        for (PendingTask task : tasks) {
            String input = task.input() != null ? task.input() : TaskRepository.loadInput(transaction, task);
            try {
                keys.add(limit.evaluateKey(TaskInputCodec.decode(
                                Json.parseStored(input),
                                task.run().steps(),
                                task.run().variables())
                        .variables()));
                keyedTasks.add(task);
            } catch (StepException e) {
                TaskRepository.markDead(transaction, task, e.getFailure());
                FanInChanges.recordEndedTasks(transaction, task.run(), List.of(task.id()));
                counters.getStepCounters(task.step()).dead++;
                counters.getStepCounters(task.step()).latestFailure = e.getFailure();
            }
        }
        if (!keyedTasks.isEmpty()) {
            KeyedTaskRepository.addTasks(transaction, keyedTasks, keys, limit.maxCount());
        }
    }
}
