package dev.fanout.internal.concurrent;

import java.time.Duration;

/** The upper bounds on a task's duration, which Kafka's poll interval and every shutdown must allow for. */
public final class TaskTimeouts {
    public static final Duration MAX_TIMEOUT = Duration.ofHours(24);

    /** The maximum time that a worker can need to finish its in-flight tasks and store their outcomes. */
    public static final Duration MAX_DRAIN_TIME = MAX_TIMEOUT.plusHours(1);

    private TaskTimeouts() {}
}
