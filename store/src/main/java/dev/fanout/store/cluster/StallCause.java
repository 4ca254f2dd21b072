package dev.fanout.store.cluster;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Why a job's due work is not advancing. */
public enum StallCause {
    /** PostgreSQL accepts no writes. */
    DATABASE,
    /** Kafka rejects or fails the requests for this job. */
    KAFKA,
    /** Another installation owns the topic. */
    TOPIC,
    /** No worker consumes the job, or one has stopped responding. */
    WORKERS,
    /** No worker has a handler that the tasks need. */
    HANDLER,
    /** A run is not being planned or ended, or its messages are not being published. */
    SCHEDULER,
    /** Outcomes cannot be stored. */
    STORE,
    /** A host has requested a delay. */
    HOST,
    /** The circuit breaker of a host or a Java step is open. */
    CIRCUIT,
    /** Changes are not being published to the topic of a change feed. */
    FEED,
    /** Other jobs' tasks occupy the threads or the heap. */
    THREADS;

    @JsonValue
    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }
}
