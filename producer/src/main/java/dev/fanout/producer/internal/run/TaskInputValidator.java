package dev.fanout.producer.internal.run;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.task.TaskRepository;
import dev.fanout.store.task.TaskTable;
import java.util.Map;

/** Checks that stored tasks can run under a definition other than the one that created them. */
public final class TaskInputValidator {
    private TaskInputValidator() {}

    /**
     * Throws a {@link BadInputException} naming the step if a pending task's input lacks a row that {@code steps} requires.
     * Returns the number of pending tasks of each step.
     */
    public static Map<String, Long> validatePendingTasks(
            SqlSession sql, StepSequence steps, TaskTable table, long runId) {
        Map<String, Long> countsByStep = TaskRepository.countPendingTasks(sql, table, runId);
        for (String name : countsByStep.keySet()) {
            Step step = steps.findStep(name);
            if (step == null) {
                throw new BadInputException(
                        "the job's current definition has no step " + name + "; start a new run instead");
            }
            for (String requiredStep : steps.listRequiredStepNames(step)) {
                if (TaskRepository.hasInputWithoutRow(sql, table, runId, name, requiredStep)) {
                    throw new BadInputException(
                            "step %s now needs the row of step %s, which its tasks did not keep; start a new run instead"
                                    .formatted(name, requiredStep));
                }
            }
        }
        return countsByStep;
    }
}
