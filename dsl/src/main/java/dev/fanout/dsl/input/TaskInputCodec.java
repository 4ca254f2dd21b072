package dev.fanout.dsl.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.internal.json.Json;
import java.util.List;

/**
 * Encodes a task's input: a JSON object of the earlier rows that it needs, keyed by step name. Members whose names start
 * with {@code @} are internal metadata, and a replay adds the original {@code run}.
 */
public final class TaskInputCodec {
    /**
     * A variable that is set once data has come from a public host. Such data must not cause a request to a private
     * host.
     */
    public static final String FROM_PUBLIC_HOST = "@public";

    /** A variable with the context that a task was enqueued with, which its descendants inherit. */
    public static final String CONTEXT = "@context";

    /**
     * A variable with the ids of the rows above a task that a fan-in waits for, separated by commas. Its descendants
     * inherit it.
     */
    public static final String FAN_IN_GROUPS = "@groups";

    /** A variable in a task that a retry runs or creates: see {@link Rerun}. */
    static final String RERUN = "@rerun";

    private static final String ROW = "@row";
    private static final String INDEX = "@index";
    private static final String UNIQUE_ACQUIRED = "@admitted";
    private static final String PAGE = "@page";
    private static final int MAX_CHARS = 16 << 20;

    private TaskInputCodec() {}

    /** Serializes {@code input}. Of the earlier steps' rows, it includes only those of {@code stepNames}. */
    public static String encode(TaskInput input, StepSequence steps, List<String> stepNames) {
        ObjectNode json = Json.createObject();
        for (String name : stepNames) {
            copyVariable(name, input.variables(), json);
        }
        CredentialMembers.moveRows(steps.getCredentialReferences(), json);
        copyVariable(FROM_PUBLIC_HOST, input.variables(), json);
        copyVariable(RERUN, input.variables(), json);
        copyVariable(CONTEXT, input.variables(), json);
        copyVariable(FAN_IN_GROUPS, input.variables(), json);
        encodeStart(input.start(), json);
        String text = Json.write(json);
        if (text.length() > MAX_CHARS) {
            throw new LimitException("a task's input", MAX_CHARS, "characters");
        }
        return text;
    }

    /** Adds the rows in {@code json} to {@code runVariables}, each as its step produced it. */
    public static TaskInput decode(JsonNode storedInput, StepSequence steps, Variables runVariables) {
        JsonNode json = CredentialMembers.restoreRows(storedInput);
        Variables variables = (json.has("run") ? runVariables.withRun(json.path("run")) : runVariables).withAll(json);
        for (Step step : steps.steps()) {
            JsonNode row = json.get(step.name());
            if (row != null && step.hasTypedRows()) {
                variables = variables.with(step.name(), step.restoreVariable(row));
            }
        }
        return new TaskInput(variables, decodeStart(json));
    }

    /** Returns the value of {@link #FAN_IN_GROUPS}, or an empty string. */
    public static String getFanInGroups(Variables variables) {
        JsonNode groups = variables.get(FAN_IN_GROUPS);
        return groups == null ? "" : groups.asText();
    }

    private static void encodeStart(TaskInput.Start start, ObjectNode json) {
        if (start instanceof TaskInput.AfterUniqueCheck) {
            json.put(UNIQUE_ACQUIRED, true);
        } else if (start instanceof TaskInput.FailedRow failed) {
            json.put(INDEX, failed.index()).set(ROW, failed.row());
        } else if (start instanceof TaskInput.NextPage page) {
            json.set("page", page.value());
            json.putObject(PAGE)
                    .put("series", page.seriesId())
                    .put("number", page.number())
                    .put("rows", page.precedingRowCount())
                    .put("origin", page.origin());
        }
    }

    private static TaskInput.Start decodeStart(JsonNode json) {
        if (json.has(ROW)) {
            return new TaskInput.FailedRow(json.path(ROW), json.path(INDEX).asLong());
        }
        if (json.has(PAGE)) {
            JsonNode page = json.path(PAGE);
            return new TaskInput.NextPage(
                    page.path("series").asLong(),
                    page.path("number").asInt(),
                    json.path("page"),
                    page.path("rows").asLong(),
                    page.path("origin").asText());
        }
        return json.has(UNIQUE_ACQUIRED) ? new TaskInput.AfterUniqueCheck() : new TaskInput.StepStart();
    }

    private static void copyVariable(String name, Variables variables, ObjectNode json) {
        JsonNode value = variables.get(name);
        if (value != null) {
            json.set(name, value);
        }
    }
}
