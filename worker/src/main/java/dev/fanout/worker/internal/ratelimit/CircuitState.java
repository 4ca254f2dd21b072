package dev.fanout.worker.internal.ratelimit;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.text.Strings;

/**
 * The circuit breaker of a host or a Java step, as all workers share it. Times are those of the database. It does no I/O.
 *
 * @param openedAtMillis 0 while the circuit is closed
 * @param failsAsHost whether the last failure was {@linkplain ErrorCode#isHostFailure of the host}
 */
record CircuitState(
        int consecutiveFailureCount,
        long openedAtMillis,
        long nextProbeAtMillis,
        long probeDelayMillis,
        String lastError,
        boolean failsAsHost,
        AdaptiveRate rate) {
    static final CircuitState CLOSED = new CircuitState(0, 0, 0, 0, "", false, AdaptiveRate.UNLIMITED);

    /** This many different tasks must fail with no success between them. */
    static final int FAILURE_THRESHOLD = 20;

    private static final long FIRST_PROBE_DELAY_MILLIS = 3_000;
    private static final long MAX_PROBE_DELAY_MILLIS = 20_000;

    boolean hasOpened() {
        return openedAtMillis != 0;
    }

    boolean restrictsAttempts() {
        return hasOpened() || rate.hasLimit();
    }

    boolean allowsProbe(long nowMillis) {
        return hasOpened() && nowMillis >= nextProbeAtMillis;
    }

    CircuitState startProbe(long nowMillis) {
        long delayMillis = Math.min(MAX_PROBE_DELAY_MILLIS, 3 * probeDelayMillis);
        return new CircuitState(
                consecutiveFailureCount,
                openedAtMillis,
                nowMillis + delayMillis,
                delayMillis,
                lastError,
                failsAsHost,
                rate);
    }

    CircuitState recordAttempts(AttemptCounts counts, long nowMillis) {
        Failure failure = counts.lastFailure();
        String error = failure == null
                ? lastError
                : Strings.sanitizeForPostgres(Strings.abbreviate(failure.formatHeadline(), 300));
        boolean isHostFailure = failure == null ? failsAsHost : failure.code().isHostFailure();
        if (hasOpened()) {
            return counts.hasRecovered()
                    ? new CircuitState(0, 0, 0, 0, error, false, AdaptiveRate.startRamp(nowMillis))
                    : new CircuitState(
                            consecutiveFailureCount,
                            openedAtMillis,
                            nextProbeAtMillis,
                            probeDelayMillis,
                            error,
                            isHostFailure,
                            rate);
        }
        int failureCount = counts.continueFailureCount(consecutiveFailureCount);
        return failureCount >= FAILURE_THRESHOLD
                ? new CircuitState(
                        failureCount,
                        nowMillis,
                        nowMillis + FIRST_PROBE_DELAY_MILLIS,
                        FIRST_PROBE_DELAY_MILLIS,
                        error,
                        isHostFailure,
                        AdaptiveRate.UNLIMITED)
                : new CircuitState(failureCount, 0, 0, 0, error, isHostFailure, rate.recordAttempts(counts, nowMillis));
    }
}
