package dev.fanout.dsl.model;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What keeps a table equal to its source.
 *
 * @param removal what happens to the rows that a run has not seen, or null to keep them
 * @param minRowCount the fewest rows with which a run succeeds
 * @param topic the Kafka topic that receives each change, or null
 */
public record SyncSettings(
        @Nullable Removal removal,
        int minRowCount,
        @Nullable String topic) {
    public static final SyncSettings NONE = new SyncSettings(null, 0, null);

    /** {@code markColumn} receives the time of the removal. If it is null, rows are deleted. */
    public record Removal(@Nullable String markColumn, Tolerance maxRemoved) {}

    public Optional<String> findMarkColumn() {
        return Optional.ofNullable(removal).map(Removal::markColumn);
    }
}
