package dev.fanout.dsl.content;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** The first rows of a CSV under one candidate format, and the header that they suggest. */
final class CsvSample {
    private static final int MAX_ROWS = 100;
    private static final Pattern NUMBER = Pattern.compile("\\s*[-+]?\\d[\\d.,:/ -]*");

    /** {@code line} counts from 0. */
    private record Row(int line, List<String> cells) {
        boolean isComment() {
            return cells.get(0).startsWith("#");
        }

        boolean hasDigit() {
            return cells.stream().flatMapToInt(String::chars).anyMatch(Character::isDigit);
        }

        /** True if every separator is followed by a space, as in a sentence. */
        boolean isPadded() {
            return cells.size() > 1 && cells.stream().skip(1).allMatch(cell -> cell.startsWith(" "));
        }
    }

    private final CSVFormat format;
    private final List<Row> rows = new ArrayList<>();
    private final int width;
    private final int headerIndex;

    /**
     * @param lines the start of the text
     * @param isHeaderFirst true if the job has stated where the header is
     */
    CsvSample(CSVFormat format, List<String> lines, boolean isHeaderFirst) {
        this.format = format;
        readRows(lines, isHeaderFirst);
        width = findCommonWidth();
        headerIndex = isHeaderFirst ? 0 : findHeaderIndex();
    }

    /** A line above the table may have unbalanced quotes; it then counts as one cell. */
    private void readRows(List<String> lines, boolean isHeaderFirst) {
        int start = 0;
        int maxRowCount = MAX_ROWS
                + (int) lines.stream()
                        .takeWhile(line -> line.startsWith("#") || line.isBlank())
                        .count();
        while (start < lines.size() && rows.size() < maxRowCount) {
            int line = start;
            try (CSVParser parser = CSVParser.parse(String.join("\n", lines.subList(start, lines.size())), format)) {
                for (Iterator<CSVRecord> records = parser.iterator();
                        rows.size() < maxRowCount && records.hasNext(); ) {
                    List<String> cells = records.next().toList();
                    if (!CsvRecordReader.isBlank(cells)) {
                        rows.add(new Row(line, cells));
                    }
                    line = start + (int) parser.getCurrentLineNumber();
                }
                return;
            } catch (IOException | UncheckedIOException e) {
                if (isHeaderFirst
                        || rows.stream()
                                .anyMatch(row -> !row.isComment() && !CsvRecordReader.hasOnlyFirstCell(row.cells()))) {
                    return;
                }
                rows.add(new Row(line, List.of(lines.get(line))));
                start = line + 1;
            }
        }
    }

    /** The most frequent number of cells among the rows that could be part of a table. Later rows win a tie. */
    private int findCommonWidth() {
        Map<Integer, Integer> counts = new HashMap<>();
        int commonWidth = 1;
        for (Row row : rows) {
            int size = row.cells().size();
            if (size > 1
                    && !row.cells().get(0).startsWith("# ")
                    && counts.merge(size, 1, Integer::sum) >= counts.getOrDefault(commonWidth, 0)) {
                commonWidth = size;
            }
        }
        return commonWidth;
    }

    /** Skips titles and comments, but only if what follows them looks like a table with a header. */
    private int findHeaderIndex() {
        int index = 0;
        while (index < rows.size() - 1 && isAboveHeader(index)) {
            index++;
        }
        if (index == 0) {
            return 0;
        }
        Row header = rows.get(index);
        boolean isTable = rows.subList(index, rows.size()).stream()
                .allMatch(row -> row.cells().size() > 1
                        || width == 1
                        || CsvRecordReader.isFreeText(row.cells().get(0)));
        long titleCount =
                rows.subList(0, index).stream().filter(row -> !row.isComment()).count();
        long tableRowCount = rows.subList(index, rows.size()).stream()
                .filter(row -> row.cells().size() == width)
                .count();
        boolean hasRows = titleCount == 0 || (tableRowCount > 1 && titleCount <= 2 * tableRowCount);
        return isTable
                        && hasRows
                        && header.cells().size() == width
                        && !NUMBER.matcher(header.cells().get(0)).matches()
                ? index
                : 0;
    }

    private boolean isAboveHeader(int index) {
        Row row = rows.get(index);
        Row next = rows.get(index + 1);
        if (width == 1) {
            return row.cells().get(0).matches("#[#\\s].*|#");
        }
        if (CsvRecordReader.hasOnlyFirstCell(row.cells())) {
            return true;
        }
        if (row.cells().size() == width) {
            return row.isComment()
                    ? row.isPadded() && (next.isComment() || !next.isPadded())
                    : isTitleOfSameWidth(index);
        }
        return row.isComment() || (row.isPadded() && !next.isPadded()) || isInBlockAboveTable(index);
    }

    /** True for a line such as {@code Account:,123} above a blank line, a row of names, and a row of values. */
    private boolean isTitleOfSameWidth(int index) {
        return index + 2 < rows.size()
                && rows.get(index + 1).line() > rows.get(index).line() + 1
                && rows.get(index + 2).line() == rows.get(index + 1).line() + 1
                && rows.get(index).hasDigit()
                && !rows.get(index + 1).hasDigit()
                && rows.get(index + 2).hasDigit();
    }

    /** True if a blank line separates a row from a header that is not just the same width with trailing separators. */
    private boolean isInBlockAboveTable(int index) {
        int tableIndex = index;
        while (tableIndex < rows.size() && rows.get(tableIndex).cells().size() != width) {
            tableIndex++;
        }
        return tableIndex < rows.size()
                && rows.get(tableIndex).line() - rows.get(index).line() > tableIndex - index
                && !rows.get(tableIndex).cells().get(width - 1).isBlank();
    }

    /** The number of lines above the header. */
    int getPreambleLineCount() {
        return rows.isEmpty() ? 0 : rows.get(headerIndex).line();
    }

    int getHeaderWidth() {
        return rows.isEmpty() ? 0 : rows.get(headerIndex).cells().size();
    }

    /** The number of rows, from the header on, that have as many cells as the header. */
    int countFittingRows() {
        return (int) rows.stream()
                .skip(headerIndex)
                .filter(row -> row.cells().size() == getHeaderWidth())
                .count();
    }

    /** True if a line with one cell stands above rows that all have several, and it may be a title. */
    boolean hasTableBelowFirstRow() {
        return width > 1
                && rows.size() > 2
                && rows.stream().skip(1).allMatch(row -> row.cells().size() == width);
    }

    /** If the header is typed as {@code a, b}, the spaces belong to the separator. */
    CSVFormat getFormat() {
        return format.builder()
                .setIgnoreSurroundingSpaces(
                        !rows.isEmpty() && rows.get(headerIndex).isPadded())
                .get();
    }
}
