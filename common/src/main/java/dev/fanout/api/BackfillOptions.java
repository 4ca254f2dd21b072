package dev.fanout.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * The fire times that a backfill runs, and how. Immutable.
 *
 * @param from the earliest fire time
 * @param to the latest fire time; times in the future are omitted
 * @param params the parameters of every run
 * @param parallelism how many runs are active at once, from 1 to 100
 */
public record BackfillOptions(Instant from, Instant to, Map<String, JsonNode> params, int parallelism) {
    /** How many runs are active at once by default. */
    public static final int DEFAULT_PARALLELISM = 2;

    /** Copies {@code params}. */
    public BackfillOptions {
        params = Map.copyOf(params);
    }

    /** Returns the options for the fire times from {@code from} to {@code to}, inclusive. */
    public static BackfillOptions between(Instant from, Instant to) {
        return new BackfillOptions(from, to, Map.of(), DEFAULT_PARALLELISM);
    }

    /** Sets a parameter, as {@link RunOptions#withParam} does. */
    public BackfillOptions withParam(String name, Object value) {
        Map<String, JsonNode> newParams = new HashMap<>(params);
        newParams.put(name, Json.toTree(value));
        return new BackfillOptions(from, to, newParams, parallelism);
    }

    /** Sets how many runs are active at once. */
    public BackfillOptions withParallelism(int runCount) {
        return new BackfillOptions(from, to, params, runCount);
    }
}
