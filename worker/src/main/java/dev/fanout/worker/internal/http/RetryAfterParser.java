package dev.fanout.worker.internal.http;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.hc.client5.http.utils.DateUtils;
import org.jspecify.annotations.Nullable;

/** Parses a Retry-After header: a number of seconds, or a date. */
final class RetryAfterParser {
    static final Duration MAX_DELAY = Duration.ofHours(1);

    private RetryAfterParser() {}

    /** A date is interpreted relative to {@code responseDate}, so clock skew has no effect. */
    static Optional<Duration> parse(String value, @Nullable String responseDate, Instant now) {
        String text = value.strip();
        if (text.matches("\\d++(\\.\\d++)?")) {
            return Optional.of(
                    Duration.ofMillis((long) Math.min(Double.parseDouble(text) * 1000, (double) MAX_DELAY.toMillis())));
        }
        return Optional.ofNullable(DateUtils.parseStandardDate(text))
                .map(retryTime -> clampDelay(Duration.between(getSendTime(responseDate, now), retryTime)));
    }

    static Instant getSendTime(@Nullable String responseDate, Instant now) {
        return Optional.ofNullable(responseDate)
                .map(DateUtils::parseStandardDate)
                .orElse(now);
    }

    static Duration clampDelay(Duration delay) {
        return delay.isNegative() ? Duration.ZERO : Collections.min(List.of(delay, MAX_DELAY));
    }
}
