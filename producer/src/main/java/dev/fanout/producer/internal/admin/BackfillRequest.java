package dev.fanout.producer.internal.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BackfillOptions;
import dev.fanout.api.BadInputException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The options of a backfill, as a command, a form or the API provides them. */
public record BackfillRequest(
        @Nullable String from,
        @Nullable String to,
        @Nullable Map<String, JsonNode> params,
        @Nullable Integer parallel,
        boolean dryRun) {
    BackfillOptions toOptions(ZoneId zone, Instant now) {
        if (from == null || to == null) {
            throw new BadInputException("specify both ends of the range, from and to");
        }
        Instant wholeSecond = now.truncatedTo(ChronoUnit.SECONDS);
        return new BackfillOptions(
                TimeArguments.parseTime(from, zone, wholeSecond),
                TimeArguments.parseInclusiveEnd(to, zone, wholeSecond),
                Objects.requireNonNullElse(params, Map.of()),
                Objects.requireNonNullElse(parallel, BackfillOptions.DEFAULT_PARALLELISM));
    }
}
