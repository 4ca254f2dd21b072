package dev.fanout.store.cluster;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * A host or a Java step that stops or slows a job's tasks, beyond the job's own limits.
 *
 * @param reason a sentence for an operator, which names the resource
 * @param openSeconds how long the circuit breaker has been open, or 0
 */
public record Restriction(String job, String resource, State state, String reason, long openSeconds) {
    /** How a resource is restricted. */
    public enum State {
        /** The circuit breaker is open. */
        OPEN,
        /** The host has requested a delay. */
        BLOCKED,
        /** An adaptive rate applies. */
        SLOWED;

        @JsonValue
        public String getLabel() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
