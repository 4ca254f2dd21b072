package dev.fanout.producer.internal.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.internal.text.NameSuggester;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.task.TaskState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tasks of a run whose input satisfies an expression. Each earlier step's row is a variable, and {@code .} is
 * the whole input.
 */
final class TaskSearch {
    private static final int BATCH_SIZE = 1_000;

    private final Database database;
    private final RunContext run;
    private final Expression condition;

    TaskSearch(Database database, RunContext run, String where) {
        this.database = database;
        this.run = run;
        condition = Expression.compile(where);
        condition.validate();
        List<String> names = Stream.concat(
                        run.steps().steps().stream().map(Step::name),
                        Stream.of("run", "page", JobParameters.VARIABLE, Step.CHILDREN))
                .toList();
        for (String variable : condition.getVariableNames()) {
            if (!names.contains(variable)) {
                throw new BadInputException(
                        "unknown variable $" + variable + NameSuggester.suggestOrList(variable, names));
            }
        }
    }

    /**
     * Returns up to {@code limit} matches after {@code afterId}. If {@code maxScannedCount} tasks have fewer, the page
     * has a cursor to continue from.
     */
    TaskQueries.Page findPage(@Nullable TaskState state, long afterId, int limit, long maxScannedCount) {
        List<TaskQueries.TaskSummary> matches = new ArrayList<>();
        long cursor = afterId;
        for (long scannedCount = 0; scannedCount < maxScannedCount; scannedCount += BATCH_SIZE) {
            long batchStart = cursor;
            List<TaskQueries.TaskSummary> batch = database.query(
                    sql -> TaskQueries.listTasks(sql, run.id(), state, batchStart, Long.MAX_VALUE, BATCH_SIZE));
            for (TaskQueries.TaskSummary task : batch) {
                if (isMatch(task)) {
                    if (matches.size() == limit) {
                        return new TaskQueries.Page(matches, cursor);
                    }
                    matches.add(task);
                }
                cursor = task.id();
            }
            if (batch.size() < BATCH_SIZE) {
                return new TaskQueries.Page(matches, null);
            }
        }
        return new TaskQueries.Page(matches, cursor);
    }

    /** A task on which the expression fails, such as one of another step, does not match. */
    private boolean isMatch(TaskQueries.TaskSummary task) {
        JsonNode input = task.input().isObject()
                ? task.input()
                : database.query(sql -> TaskQueries.getTask(sql, run.id(), task.id()))
                        .input();
        try {
            return condition.evaluateCondition(
                    TaskInputCodec.decode(input, run.steps(), run.variables()).variables(), input);
        } catch (StepException e) {
            return false;
        }
    }
}
