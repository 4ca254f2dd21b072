package dev.fanout.dsl.error;

import java.util.Locale;

/** The kind of a task's failure. It is stored with the task, in lower case. */
public enum ErrorCode {
    /** The request could not be built, or its target is not allowed. */
    REQUEST,
    /** The connection was lost, or the response was truncated. */
    NETWORK,
    /** No connection could be made, or the response was a 502 or requested a delay. */
    UNAVAILABLE,
    /** A 429 that requested no delay. */
    THROTTLED,
    /** A 503 that requested no delay. */
    OVERLOADED,
    /** A 408, or any other 5xx. */
    SERVER_ERROR,
    /** Any other status that fails an attempt. */
    HTTP_STATUS,
    /** A file or a response body could not be read in its format. */
    CONTENT,
    /** An expression, a placeholder or a range could not be evaluated. */
    EXPRESSION,
    /** An {@code abort}, {@code skip} or {@code retry} condition ended the attempt, or a handler requested a retry. */
    CONDITION,
    /** An {@code expect} condition was false. */
    EXPECTATION,
    PAGINATION,
    HANDLER,
    TIMEOUT,
    LIMIT,
    /** A row could not be saved, or a statement failed. */
    STORAGE,
    /** The task's step is not in the job's definition. */
    DEFINITION,
    WORKER_CRASH,
    INTERNAL;

    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Classifies an error response that requests no delay. */
    public static ErrorCode forStatus(int status) {
        return switch (status) {
            case 429 -> THROTTLED;
            case 502 -> UNAVAILABLE;
            case 503 -> OVERLOADED;
            default -> status == 408 || status >= 500 ? SERVER_ERROR : HTTP_STATUS;
        };
    }

    /** Returns true if the failure describes the host, so that a task's own data is an unlikely cause. */
    public boolean isHostFailure() {
        return this == UNAVAILABLE || this == THROTTLED || this == OVERLOADED;
    }

    /** Returns true if an outage of a host, or of what a handler calls, can cause the failure. */
    public boolean mayBeOutage() {
        return switch (this) {
            case NETWORK, SERVER_ERROR, CONTENT, EXPECTATION, HANDLER, TIMEOUT -> true;
            default -> isHostFailure();
        };
    }
}
