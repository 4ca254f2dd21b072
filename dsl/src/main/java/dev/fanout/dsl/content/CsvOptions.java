package dev.fanout.dsl.content;

import org.jspecify.annotations.Nullable;

/**
 * A step's settings for a CSV whose layout cannot be detected. A null setting is detected.
 *
 * @param headerLine the number of the header's line, from 1
 * @param footerRowCount how many rows to ignore at the end; blank ones do not count
 * @param isQuoted whether a double quote at the start of a cell opens a quoted cell
 */
public record CsvOptions(
        @Nullable Integer headerLine,
        @Nullable Integer footerRowCount,
        @Nullable Boolean isQuoted,
        @Nullable String separator) {
    public static final CsvOptions DETECTED = new CsvOptions(null, null, null, null);
}
