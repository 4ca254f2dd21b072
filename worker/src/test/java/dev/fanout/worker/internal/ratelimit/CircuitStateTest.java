package dev.fanout.worker.internal.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the circuit breaker and the adaptive rate against simulated hosts, in steps of half a second. */
class CircuitStateTest {
    private static final double UNLIMITED_PER_SECOND = 400;

    private CircuitState state = CircuitState.CLOSED;
    private long nowMillis = 1_000_000;
    private int successCount;
    private int failureCount;

    private static AttemptCounts createFailure(ErrorCode code, boolean isFirstAttempt) {
        return AttemptCounts.ofFailure(Failure.retryable(code, "failed"), isFirstAttempt);
    }

    /** {@code host} returns the error of a request at a time, or null. */
    private void simulateTraffic(int seconds, LongFunction<ErrorCode> host) {
        double nextMillis = (double) nowMillis;
        for (int step = 0; step < 2 * seconds; step++) {
            nowMillis += 500;
            List<AttemptCounts> attempts = new ArrayList<>();
            boolean isProbe = state.allowsProbe(nowMillis);
            state = isProbe ? state.startProbe(nowMillis) : state;
            double perSecond = state.rate().hasLimit()
                    ? Math.min(UNLIMITED_PER_SECOND, state.rate().perSecond())
                    : UNLIMITED_PER_SECOND;
            for (; nextMillis < (double) nowMillis; nextMillis += 1_000 / perSecond) {
                if (!state.hasOpened() || (isProbe && attempts.isEmpty())) {
                    ErrorCode error = host.apply((long) nextMillis);
                    successCount += error == null ? 1 : 0;
                    failureCount += error == null ? 0 : 1;
                    attempts.add(error == null ? AttemptCounts.ofSuccess(isProbe) : createFailure(error, true));
                }
            }
            attempts.stream()
                    .reduce(AttemptCounts::append)
                    .ifPresent(counts -> state = state.recordAttempts(counts, nowMillis));
        }
    }

    /** The algorithm of nginx's limit_req, with nodelay. */
    private static LongFunction<ErrorCode> createLimitedHost(double perSecond, int burst, ErrorCode rejection) {
        double[] nextSlotMillis = {0};
        return millis -> {
            if (nextSlotMillis[0] - (double) millis > burst * 1_000 / perSecond) {
                return rejection;
            }
            nextSlotMillis[0] = Math.max(nextSlotMillis[0], (double) millis) + 1_000 / perSecond;
            return null;
        };
    }

    @ParameterizedTest
    @CsvSource({
        "1, 0, OVERLOADED",
        "1, 5, THROTTLED",
        "10, 0, OVERLOADED",
        "10, 20, OVERLOADED",
        "10, 0, THROTTLED",
        "50, 0, OVERLOADED",
        "50, 10, THROTTLED",
        "50, 100, OVERLOADED",
        "200, 20, OVERLOADED"
    })
    void rateApproachesHostLimitWithFewRejections(int perSecond, int burst, ErrorCode rejection) {
        int seconds = Math.max(600, 20_000 / perSecond);

        simulateTraffic(seconds, createLimitedHost(perSecond, burst, rejection));

        assertThat(successCount).isGreaterThan((int) (0.8 * perSecond * seconds));
        assertThat(failureCount).isLessThan((successCount + failureCount) / 20);
    }

    @ParameterizedTest
    @CsvSource({"0.01, 1", "0.05, 2", "0.1, 3", "0.3, 4", "0.5, 5"})
    void randomErrorsDoNotSlowHostForLong(double errorShare, long seed) {
        Random random = new Random(seed);

        simulateTraffic(600, millis -> random.nextDouble() < errorShare ? ErrorCode.OVERLOADED : null);

        assertThat(successCount + failureCount).isGreaterThan((int) (0.7 * UNLIMITED_PER_SECOND * 600));
    }

    @Test
    void openCircuitProbesThreeTimesPerMinute() {
        simulateTraffic(60, millis -> ErrorCode.UNAVAILABLE);
        failureCount = 0;

        simulateTraffic(600, millis -> ErrorCode.UNAVAILABLE);

        assertThat(failureCount).isEqualTo(30);
    }

    @Test
    void fullRateReturnsWithinOneMinuteOfRecovery() {
        simulateTraffic(600, millis -> ErrorCode.UNAVAILABLE);

        simulateTraffic(60, millis -> null);

        assertThat(state.restrictsAttempts()).isFalse();
    }

    @Test
    void rateRecoversWhenHostRemovesItsLimit() {
        simulateTraffic(300, createLimitedHost(2, 0, ErrorCode.THROTTLED));

        simulateTraffic(600, millis -> null);

        assertThat(state.restrictsAttempts()).isFalse();
    }

    @Test
    void slowTrafficRecoversFromBriefRejectionOfEverything() {
        for (int second = 0; second < 15; second++) {
            nowMillis += 1_000;
            state = state.recordAttempts(createFailure(ErrorCode.THROTTLED, true), nowMillis);
        }
        assertThat(state.rate().perSecond()).isBetween(0.01, 0.1);

        simulateTraffic(360, millis -> null);

        assertThat(state.restrictsAttempts()).isFalse();
    }

    @Test
    void rateRecoversQuicklyFromCutsThatWereTooDeep() {
        AttemptCounts mostlyRejected = new AttemptCounts(2, 0, 15, 0, false, null);
        for (int report = 0; report < 3; report++) {
            nowMillis += 1_500;
            state = state.recordAttempts(mostlyRejected, nowMillis);
        }
        assertThat(state.rate().perSecond()).isBetween(0.01, 0.5);

        simulateTraffic(600, createLimitedHost(50, 20, ErrorCode.OVERLOADED));

        assertThat(successCount).isGreaterThan((int) (0.8 * 50 * 600));
    }

    @Test
    void retriesOfFewTasksNeverOpenCircuit() {
        for (int attempt = 0; attempt < 1_000; attempt++) {
            state = state.recordAttempts(createFailure(ErrorCode.SERVER_ERROR, attempt < 19), nowMillis++);
        }

        assertThat(state.hasOpened()).isFalse();
    }

    @Test
    void stateSurvivesSerialization() {
        simulateTraffic(20, createLimitedHost(50, 0, ErrorCode.THROTTLED));

        assertThat(Json.getMapper().convertValue(Json.parseStored(Json.write(Json.toTree(state))), CircuitState.class))
                .isEqualTo(state);
    }
}
