package dev.fanout.worker.internal.http;

import dev.fanout.dsl.time.TimeParser;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Parses the headers in which APIs such as GitHub's report the reset time of an exhausted quota. */
final class RateLimitResetParser {
    private static final List<String> PREFIXES = List.of("x-ratelimit-", "x-rate-limit-", "ratelimit-");

    /** A smaller value is a number of seconds from now. */
    private static final double MIN_EPOCH_SECONDS = 1e9;

    private static final double MIN_EPOCH_MILLIS = 1e12;

    private static final Duration DEFAULT_DELAY = Duration.ofMinutes(1);

    private RateLimitResetParser() {}

    /**
     * Returns the delay until the reset, if {@code headers} contain a reset time and no nonzero remaining count.
     * These APIs send the headers with every response, including a 403 for an authorization failure.
     */
    static Optional<Duration> parse(Map<String, String> headers, Instant now) {
        for (String prefix : PREFIXES) {
            String reset = headers.get(prefix + "reset");
            if (reset != null
                    && headers.getOrDefault(prefix + "remaining", "0").strip().matches("0+(\\.0*)?")) {
                Optional<Duration> delay =
                        parseDelay(reset.strip(), RetryAfterParser.getSendTime(headers.get("date"), now));
                return (headers.containsKey(prefix + "remaining") ? delay.or(() -> Optional.of(DEFAULT_DELAY)) : delay)
                        .map(RetryAfterParser::clampDelay);
            }
        }
        return Optional.empty();
    }

    /** Parses seconds from now, epoch seconds or milliseconds, a timestamp, or a duration such as 6m0s. */
    private static Optional<Duration> parseDelay(String reset, Instant sendTime) {
        if (reset.matches("\\d{1,15}(\\.\\d{1,9})?")) {
            double value = Double.parseDouble(reset);
            long millis = (long) Math.ceil(value < MIN_EPOCH_MILLIS ? value * 1_000 : value);
            return Optional.of(
                    Duration.ofMillis(value < MIN_EPOCH_SECONDS ? millis : millis - sendTime.toEpochMilli()));
        }
        try {
            return Optional.of(
                    reset.matches("[\\d.hms]+")
                            ? Duration.parse("PT" + reset)
                            : Duration.between(
                                    sendTime,
                                    TimeParser.parse(reset, ZoneOffset.UTC)
                                            .toUtcDateTime(ZoneOffset.UTC)
                                            .toInstant(ZoneOffset.UTC)));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }
}
