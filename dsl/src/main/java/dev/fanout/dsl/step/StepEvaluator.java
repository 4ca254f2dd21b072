package dev.fanout.dsl.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.source.InlineRowSource;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates consecutive inline steps depth first. The caller adds work and pulls its output with {@link #takeNextEntry}:
 * rows to save, new tasks, and steps that need the database. Rows are evaluated on demand, so memory use does not grow
 * with the size of a run. The evaluator does no I/O and calls nothing back. Not thread-safe.
 */
public final class StepEvaluator {
    /** The remaining rows of one step for one input. */
    private static final class Frame {
        final Step step;
        final Variables variables;
        final Iterator<JsonNode> rows;

        /** The product of the sizes of this and the enclosing ranges. */
        final double projectedRowCount;

        final List<JsonNode> batch = new ArrayList<>();
        long lastIndex;

        Frame(Step step, Variables variables, Iterator<JsonNode> rows, long lastIndex, double projectedRowCount) {
            this.step = step;
            this.variables = variables;
            this.rows = rows;
            this.lastIndex = lastIndex;
            this.projectedRowCount = projectedRowCount;
        }
    }

    private final StepSequence steps;
    private final EvaluationRules rules;
    private final TableRowMapper rowMapper;
    private final Map<String, List<String>> requiredRowNamesByStep = new HashMap<>();
    private final Deque<Frame> frames = new ArrayDeque<>(4);
    private final Deque<StepOutput.Entry> entries = new ArrayDeque<>(4);

    /** By step index, the current rows whose size no deferred step has reported yet. */
    private final @Nullable JsonNode[] unreportedRows;

    private long evaluatedRowCount;
    private @Nullable UUID lastGroupId;

    /** That of the frame whose row is being evaluated. */
    private double projectedRowCount = 1;

    public StepEvaluator(StepSequence steps, EvaluationRules rules) {
        this.steps = steps;
        this.rules = rules;
        this.unreportedRows = new JsonNode[steps.steps().size()];
        this.rowMapper = new TableRowMapper(rules.detectsKeyConflicts());
    }

    /** Adds {@code step} from the point that {@code input} specifies. */
    public void addInput(Step step, TaskInput input) {
        if (input.start() instanceof TaskInput.FailedRow failed) {
            addRows(step, input.variables(), List.of(step.restoreRow(failed.row())), failed.index() - 1);
        } else if (input.start() instanceof TaskInput.AfterUniqueCheck && step.requiresTransaction()) {
            deferStep(step, input.variables(), null);
        } else {
            addStep(step, input.variables());
        }
    }

    /** Adds rows that the caller has obtained for {@code step}. {@code precedingRowCount} offsets their {@code $index}. */
    public void addRows(Step step, Variables variables, List<JsonNode> rows, long precedingRowCount) {
        pushFrame(new Frame(step, variables, rows.iterator(), precedingRowCount, 1));
    }

    private void pushFrame(Frame frame) {
        if (frame.rows.hasNext()) {
            frames.push(frame);
        } else if (steps.hasRemoval() && rules.createsTasks()) {
            entries.add(new StepOutput.EmptySource(frame.step));
        }
    }

    /** Adds the child steps of {@code step}. {@code row} is a final row or batch: no fields or save apply to it. */
    void addChildSteps(Step step, Variables variables, JsonNode row) {
        if (rules.isSingleStep()) {
            entries.add(new StepOutput.ResultRow(step, row));
            return;
        }
        List<Step> childSteps = steps.listChildSteps(step);
        if (childSteps.isEmpty()) {
            return;
        }
        unreportedRows[step.index()] = row;
        Variables childVariables = variables.with(step.name(), row);
        if (steps.hasFanIn() && rules.createsTasks()) {
            childVariables = addFanIns(childSteps, childVariables);
        }
        // Frames are a stack, so the first branch is added last.
        for (int i = childSteps.size() - 1; i >= 0; i--) {
            if (!childSteps.get(i).isFanIn()) {
                addStep(childSteps.get(i), childVariables);
            }
        }
    }

    /** Emits the fan-ins among {@code childSteps}, and returns the variables of the steps that they wait for. */
    private Variables addFanIns(List<Step> childSteps, Variables variables) {
        String groupId = null;
        for (Step step : childSteps) {
            if (step.isFanIn()) {
                groupId = groupId == null ? createGroupId() : groupId;
                entries.add(new StepOutput.FanIn(step, groupId, encodeInput(step, variables)));
            }
        }
        if (groupId == null) {
            return variables;
        }
        String outerGroups = TaskInputCodec.getFanInGroups(variables);
        return variables.with(
                TaskInputCodec.FAN_IN_GROUPS,
                TextNode.valueOf(outerGroups.isEmpty() ? groupId : outerGroups + "," + groupId));
    }

    /** The ids of one evaluator are consecutive, so that they are adjacent in an index. */
    private String createGroupId() {
        lastGroupId = lastGroupId == null
                ? UUID.randomUUID()
                : new UUID(lastGroupId.getMostSignificantBits(), lastGroupId.getLeastSignificantBits() + 1);
        return lastGroupId.toString();
    }

    private String encodeInput(Step step, Variables variables) {
        return TaskInputCodec.encode(
                TaskInput.atStepStart(variables),
                steps,
                requiredRowNamesByStep.computeIfAbsent(step.name(), name -> steps.listRequiredStepNames(step)));
    }

    /** Adds a step whose {@code unique} check has passed, and whose source is not external. */
    void addCheckedStep(Step step, Variables variables) {
        if (!step.isTask()) {
            addInlineRows(step, variables);
        } else if (rules.createsTasks()) {
            entries.add(new StepOutput.ChildTask(
                    step, encodeInput(step, variables), TaskInputCodec.getFanInGroups(variables), false));
        }
    }

    /** Adds a step whose source could not be evaluated. A failure of the first step fails the whole evaluation. */
    void addFailedSource(Step step, Variables variables, StepException failure) {
        if (step.index() == 0) {
            throw failure.withContext("step " + step.name());
        }
        addFailure(step, new TaskInput(variables, new TaskInput.AfterUniqueCheck()), failure);
    }

    /** Evaluates rows until one produces output. Returns null when all added work is complete. */
    public StepOutput.@Nullable Entry takeNextEntry() {
        while (entries.isEmpty() && !frames.isEmpty()) {
            Frame frame = frames.element();
            projectedRowCount = frame.projectedRowCount;
            if (frame.rows.hasNext()) {
                evaluateRow(frame, frame.rows.next());
            } else if (!frame.batch.isEmpty()) {
                addBatch(frame);
            } else {
                frames.pop();
            }
            projectedRowCount = 1;
        }
        return entries.poll();
    }

    long getEvaluatedRowCount() {
        return evaluatedRowCount;
    }

    private void addStep(Step step, Variables variables) {
        if (!step.requiresTransaction()) {
            addCheckedStep(step, variables);
            return;
        }
        try {
            deferStep(step, variables, evaluateUniqueValue(step, variables));
        } catch (StepException e) {
            addFailure(step, TaskInput.atStepStart(variables), e);
        }
    }

    /** A deferred step retains all earlier rows. A row that several entries share is counted with the first. */
    private void deferStep(Step step, Variables variables, @Nullable String uniqueValue) {
        long retainedBytes = 0;
        for (int i = 0; i < step.index(); i++) {
            JsonNode row = unreportedRows[i];
            retainedBytes += row == null ? 0 : Json.estimateSizeBytes(row);
            unreportedRows[i] = null;
        }
        entries.add(new StepOutput.DeferredStep(step, variables, uniqueValue, retainedBytes));
    }

    private void addInlineRows(Step step, Variables variables) {
        InlineRowSource.Rows rows;
        try {
            rows = InlineRowSource.createRows(step, variables, getParentRow(step, variables));
        } catch (StepException e) {
            addFailedSource(step, variables, e);
            return;
        }
        // The sizes of nested ranges multiply, so a total above the limit is detected at the first row.
        double nestedRowCount =
                projectedRowCount * (step.source() instanceof StepSource.Range ? (double) rows.size() : 1);
        rules.limit().checkProjectedCount(step, nestedRowCount);
        pushFrame(new Frame(step, variables, rows.iterator(), 0, nestedRowCount));
    }

    /** Applies the step's fields to {@code row}, emits it for saving, and adds the child steps. */
    private void evaluateRow(Frame frame, JsonNode row) {
        Step step = frame.step;
        Variables variables = frame.variables;
        long index = ++frame.lastIndex;
        rules.limit().checkEvaluatedCount(step, ++evaluatedRowCount);
        JsonNode mappedRow;
        try {
            mappedRow = applyFields(step, variables, row, index);
            if (step.save() != null) {
                entries.add(rowMapper.mapRow(step, step.save(), mappedRow, Rerun.fromVariables(variables)));
            }
        } catch (StepException e) {
            addFailure(step, new TaskInput(variables, new TaskInput.FailedRow(row, index)), e);
            return;
        }
        if (step.batchSize() == 0) {
            addChildSteps(step, variables, mappedRow);
            return;
        }
        frame.batch.add(mappedRow);
        if (frame.batch.size() == step.batchSize()) {
            addBatch(frame);
        }
    }

    private void addBatch(Frame frame) {
        JsonNode batch = Json.createArray().addAll(frame.batch);
        frame.batch.clear();
        addChildSteps(frame.step, frame.variables, batch);
    }

    private static JsonNode applyFields(Step step, Variables variables, JsonNode row, long index) {
        if (step.fields().isEmpty()) {
            return row;
        }
        Variables scope =
                step.variables().contains("index") ? variables.with("index", LongNode.valueOf(index)) : variables;
        ObjectNode mappedRow = Json.copyMembers(row);
        step.fields().forEach((name, expression) -> {
            try {
                mappedRow.set(name, expression.evaluateSingle(scope, row));
            } catch (StepException e) {
                throw e.withContext("field " + name);
            }
        });
        return mappedRow;
    }

    /** Returns the step's deduplication key, or null if it has no {@code unique}. */
    public @Nullable String evaluateUniqueValue(Step step, Variables variables) {
        if (step.unique() == null) {
            return null;
        }
        JsonNode value = step.unique().evaluateSingle(variables, getParentRow(step, variables));
        if (value.isNull()) {
            throw StepException.permanent(ErrorCode.EXPRESSION, "unique: `" + step.unique() + "` is null");
        }
        return Strings.sanitizeForPostgres(Json.toText(value));
    }

    /** Returns the parent step's row, which is {@code .} in {@code unique} and {@code list}. */
    private JsonNode getParentRow(Step step, Variables variables) {
        Step parent = steps.findParentStep(step);
        JsonNode row = parent == null ? null : variables.get(parent.name());
        return row == null ? NullNode.instance : row;
    }

    private void addFailure(Step step, TaskInput input, StepException exception) {
        if (!rules.isolatesFailedRows()
                || exception instanceof LimitException
                || exception instanceof StorageException) {
            throw exception;
        }
        entries.add(new StepOutput.DeadTask(
                step,
                TaskInputCodec.encode(input, steps, steps.listAncestorNames(step)),
                TaskInputCodec.getFanInGroups(input.variables()),
                exception.getFailure()));
    }

    /** Passes every remaining entry to {@code consumer}. */
    public void drainEntries(Consumer<StepOutput.Entry> consumer) {
        for (StepOutput.Entry entry = takeNextEntry(); entry != null; entry = takeNextEntry()) {
            consumer.accept(entry);
        }
    }
}
