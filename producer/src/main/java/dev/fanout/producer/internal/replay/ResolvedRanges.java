package dev.fanout.producer.internal.replay;

import dev.fanout.api.BadInputException;
import dev.fanout.store.replay.OffsetRange;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;

/** A selection resolved to offsets: the ranges that Kafka retains, and descriptions of those it has deleted. */
record ResolvedRanges(List<OffsetRange> retained, List<String> unavailable) {

    /** {@code offsetLookup} looks up an offset of every partition. */
    static ResolvedRanges resolve(
            ReplaySelection selection, int partitionCount, Function<OffsetSpec, List<Long>> offsetLookup) {
        Integer selectedPartition = selection.partition();
        if (selectedPartition != null && (selectedPartition < 0 || selectedPartition >= partitionCount)) {
            throw new BadInputException(
                    "there is no partition " + selectedPartition + "; the choices are 0 to " + (partitionCount - 1));
        }
        List<Long> startOffsets = offsetLookup.apply(OffsetSpec.earliest());
        List<Long> endOffsets = offsetLookup.apply(OffsetSpec.latest());
        List<OffsetRange> logRanges = IntStream.range(0, partitionCount)
                .filter(partition -> selectedPartition == null || selectedPartition == partition)
                .mapToObj(
                        partition -> new OffsetRange(partition, startOffsets.get(partition), endOffsets.get(partition)))
                .toList();
        if (selection instanceof ReplaySelection.Previewed previewed) {
            return resolve(previewed, logRanges);
        }
        return selection instanceof ReplaySelection.Offsets byOffset
                ? resolve(byOffset, logRanges)
                : resolve((ReplaySelection.Times) selection, logRanges, offsetLookup);
    }

    private static ResolvedRanges resolve(ReplaySelection.Previewed previewed, List<OffsetRange> logRanges) {
        for (OffsetRange range : previewed.ranges()) {
            if (range.partition() >= logRanges.size()
                    || range.from() < logRanges.get(range.partition()).from()
                    || range.to() > logRanges.get(range.partition()).to()) {
                throw new BadInputException("partition %d no longer holds the previewed offsets %d to %d; preview again"
                        .formatted(range.partition(), range.from(), range.to() - 1));
            }
        }
        return new ResolvedRanges(previewed.ranges(), List.of());
    }

    private static ResolvedRanges resolve(ReplaySelection.Offsets requested, List<OffsetRange> logRanges) {
        long start = logRanges.stream().mapToLong(OffsetRange::from).min().orElseThrow();
        long end = logRanges.stream().mapToLong(OffsetRange::to).max().orElseThrow();
        long to = Objects.requireNonNullElse(requested.to(), end);
        if (requested.to() != null && to <= requested.from()) {
            throw new BadInputException(
                    "the range is empty: its end, " + to + ", is exclusive and must be above " + requested.from());
        }
        if (requested.from() < 0 || requested.from() >= end || to > end || to <= start) {
            String scope = requested.partition() == null ? "the topic" : "partition " + requested.partition();
            throw new BadInputException("the offsets are out of range: " + scope
                    + (start == end ? " has no messages" : " holds offsets " + start + " to " + (end - 1)));
        }
        return new ResolvedRanges(
                filterNonEmpty(logRanges.stream()
                        .map(logRange -> new OffsetRange(
                                logRange.partition(),
                                Math.max(requested.from(), logRange.from()),
                                Math.min(to, logRange.to())))),
                logRanges.stream()
                        .filter(logRange -> requested.from() < logRange.from())
                        .map(logRange -> "offsets %d to %d of partition %d are gone from Kafka"
                                .formatted(requested.from(), Math.min(to, logRange.from()) - 1, logRange.partition()))
                        .toList());
    }

    private static ResolvedRanges resolve(
            ReplaySelection.Times requested,
            List<OffsetRange> logRanges,
            Function<OffsetSpec, List<Long>> offsetLookup) {
        if (requested.until() != null && !requested.until().isAfter(requested.since())) {
            throw new BadInputException(
                    "the range is empty: " + requested.until() + " is not after " + requested.since());
        }
        List<Long> sinceOffsets = offsetLookup.apply(toOffsetSpec(requested.since()));
        List<Long> untilOffsets = requested.until() == null
                ? Collections.nCopies(sinceOffsets.size(), -1L)
                : offsetLookup.apply(toOffsetSpec(requested.until()));
        return new ResolvedRanges(
                filterNonEmpty(logRanges.stream()
                        .map(logRange -> new OffsetRange(
                                logRange.partition(),
                                getOffsetOrLogEnd(sinceOffsets, logRange),
                                getOffsetOrLogEnd(untilOffsets, logRange)))),
                logRanges.stream()
                        .filter(logRange ->
                                logRange.from() > 0 && getOffsetOrLogEnd(sinceOffsets, logRange) == logRange.from())
                        .map(logRange ->
                                "offsets before %d of partition %d are gone from Kafka, and may have been in the range"
                                        .formatted(logRange.from(), logRange.partition()))
                        .toList());
    }

    /** Clamps {@code time} to the epoch, because Kafka treats negative timestamps as sentinel values. */
    private static OffsetSpec toOffsetSpec(Instant time) {
        return OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()));
    }

    private static long getOffsetOrLogEnd(List<Long> offsetsByPartition, OffsetRange logRange) {
        return offsetsByPartition.get(logRange.partition()) < 0
                ? logRange.to()
                : offsetsByPartition.get(logRange.partition());
    }

    private static List<OffsetRange> filterNonEmpty(Stream<OffsetRange> ranges) {
        return ranges.filter(range -> range.size() > 0).toList();
    }
}
