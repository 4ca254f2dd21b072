package dev.fanout.dsl.error;

import java.util.Locale;

/** A step exceeded one of Fanout's documented limits. It is not retried, and it stops the planning of a run. */
public final class LimitException extends StepException {
    public LimitException(String subject, long limit, String unit) {
        super(Failure.permanent(
                ErrorCode.LIMIT, String.format(Locale.ROOT, "%s passes the limit of %,d %s", subject, limit, unit)));
    }
}
