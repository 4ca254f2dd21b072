package dev.fanout.store.replay;

/** An offset range in one partition; {@code from} is inclusive and {@code to} is exclusive. */
public record OffsetRange(int partition, long from, long to) {
    public long size() {
        return Math.max(0, to - from);
    }
}
