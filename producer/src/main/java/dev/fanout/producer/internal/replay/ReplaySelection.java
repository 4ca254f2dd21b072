package dev.fanout.producer.internal.replay;

import dev.fanout.store.replay.OffsetRange;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of a job's topic to replay. A null partition means all of them, and a null end the topic's end. */
public sealed interface ReplaySelection {
    @Nullable
    Integer partition();

    /** Selects messages by offset, from {@code from} (inclusive) to {@code to} (exclusive). */
    record Offsets(
            @Nullable Integer partition,
            long from,
            @Nullable Long to) implements ReplaySelection {}

    /** Selects messages by publish time, from {@code since} (inclusive) to {@code until} (exclusive). */
    record Times(
            @Nullable Integer partition,
            Instant since,
            @Nullable Instant until) implements ReplaySelection {}

    /** Exactly the ranges that a dry run has reported, regardless of messages published since. */
    record Previewed(List<OffsetRange> ranges) implements ReplaySelection {
        @Override
        public @Nullable Integer partition() {
            return null;
        }
    }
}
