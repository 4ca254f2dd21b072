package dev.fanout.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a run starts. Immutable. A run with a time, a previous time or a parameter other than its default never becomes
 * {@code $run.previous}.
 *
 * <pre>{@code
 * client.start("report", RunOptions.create().withParam("region", "north").withTime(lastTuesday));
 * }</pre>
 */
public final class RunOptions {
    private static final RunOptions DEFAULTS = new RunOptions(Map.of(), null, null, false, Priority.NORMAL);

    private final Map<String, JsonNode> params;
    private final @Nullable Instant time;
    private final @Nullable Instant previous;
    private final boolean isFullRefresh;
    private final Priority priority;

    private RunOptions(
            Map<String, JsonNode> params,
            @Nullable Instant time,
            @Nullable Instant previous,
            boolean isFullRefresh,
            Priority priority) {
        this.params = params;
        this.time = time;
        this.previous = previous;
        this.isFullRefresh = isFullRefresh;
        this.priority = priority;
    }

    /** Returns the options of an ordinary run. */
    public static RunOptions create() {
        return DEFAULTS;
    }

    /** Sets a parameter, to a value of its type or to the text that {@code fanout run -p} takes. */
    public RunOptions withParam(String name, Object value) {
        Map<String, JsonNode> newParams = new HashMap<>(params);
        newParams.put(name, Json.toTree(value));
        return new RunOptions(Map.copyOf(newParams), time, previous, isFullRefresh, priority);
    }

    /** Sets {@code $run.time}. */
    public RunOptions withTime(Instant newTime) {
        return new RunOptions(params, newTime, previous, isFullRefresh, priority);
    }

    /** Sets {@code $run.previous}. */
    public RunOptions withPrevious(Instant newPrevious) {
        return new RunOptions(params, time, newPrevious, false, priority);
    }

    /** Makes {@code $run.previous} null. With no other override, the run can become the next {@code $run.previous}. */
    public RunOptions withFullRefresh() {
        return new RunOptions(params, time, null, true, priority);
    }

    /** Sets the priority of all tasks of the run. */
    public RunOptions withPriority(Priority newPriority) {
        return new RunOptions(params, time, previous, isFullRefresh, newPriority);
    }

    /** Returns the parameters that are set. */
    public Map<String, JsonNode> params() {
        return params;
    }

    /** Returns {@code $run.time}, if it is set. */
    public Optional<Instant> time() {
        return Optional.ofNullable(time);
    }

    /** Returns {@code $run.previous}, if it is set to a time. */
    public Optional<Instant> previous() {
        return Optional.ofNullable(previous);
    }

    /** Returns whether {@code $run.previous} is set to null. */
    public boolean isFullRefresh() {
        return isFullRefresh;
    }

    /** Returns the priority. */
    public Priority priority() {
        return priority;
    }
}
