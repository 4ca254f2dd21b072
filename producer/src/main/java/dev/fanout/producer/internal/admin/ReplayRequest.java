package dev.fanout.producer.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.producer.internal.replay.ReplaySelection;
import java.time.Instant;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** The parameters of a replay: an offset range or a time range, for one partition or for all. */
public record ReplayRequest(
        @Nullable Integer partition,
        @Nullable Long fromOffset,
        @Nullable Long toOffset,
        @Nullable String since,
        @Nullable String until,
        boolean dryRun) {

    public boolean specifiesSingleRange() {
        return fromOffset != null ? since == null && until == null : since != null && toOffset == null;
    }

    public ReplaySelection toSelection(ZoneId zone, Instant now) {
        if (!specifiesSingleRange()) {
            throw new BadInputException(
                    "specify either a first offset or a first time, optionally with an end of the same kind");
        }
        return fromOffset != null
                ? new ReplaySelection.Offsets(partition, fromOffset, toOffset)
                : new ReplaySelection.Times(
                        partition,
                        TimeArguments.parseTime(requireNonNull(since), zone, now),
                        until == null ? null : TimeArguments.parseTime(until, zone, now));
    }
}
