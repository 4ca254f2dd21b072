package dev.fanout.dsl.input;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * Marks rows that a retry or a replay produces. The rows of the steps before {@code firstFreshStep} are stored inputs
 * from the original run, and may be older than what a later run has saved.
 *
 * @param runId the original run's id
 * @param runTime the original run's {@code $run.time}
 */
public record Rerun(long runId, String runTime, int firstFreshStep) {
    /**
     * Marks the input of a task that is re-executed. A task created in retry generation {@code retryGeneration} is already
     * marked.
     */
    public static TaskInput markInput(TaskInput input, Step step, long retryGeneration, boolean isReplay) {
        JsonNode marker = input.variables().get(TaskInputCodec.RERUN);
        if (!isReplay
                && (retryGeneration == 1
                        || (marker != null && marker.path("generation").asLong() == retryGeneration))) {
            return input;
        }
        int firstFreshStep = step.index() + (input.start() instanceof TaskInput.FailedRow ? 1 : 0);
        JsonNode newMarker =
                Json.createObject().put("generation", retryGeneration).put("step", firstFreshStep);
        return new TaskInput(input.variables().with(TaskInputCodec.RERUN, newMarker), input.start());
    }

    /** Returns null unless {@code variables} are marked. */
    public static @Nullable Rerun fromVariables(Variables variables) {
        JsonNode marker = variables.get(TaskInputCodec.RERUN);
        if (marker == null) {
            return null;
        }
        JsonNode run = requireNonNull(variables.get("run"));
        return new Rerun(
                run.path("id").asLong(),
                run.path("time").asText(),
                marker.path("step").asInt());
    }
}
