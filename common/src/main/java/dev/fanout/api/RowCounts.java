package dev.fanout.api;

import org.jspecify.annotations.Nullable;

/**
 * What a run has done to one table.
 *
 * @param inserted rows whose key was new
 * @param updated rows that differed from the stored row with their key, even if the same run had saved that one
 * @param unchanged rows that equalled the stored row, which was not rewritten
 * @param removed rows that {@code missing} deleted or marked
 * @param removalSkipped why {@code missing} kept rows that the run did not see, or null
 */
public record RowCounts(
        long inserted,
        long updated,
        long unchanged,
        long removed,
        @Nullable String removalSkipped) {
    /** Returns the number of rows that the run has produced for the table. */
    public long countSavedRows() {
        return inserted + updated + unchanged;
    }
}
