package dev.fanout.dsl.content;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.CsvRow;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Streams a CSV's rows as objects whose cells are verbatim text. An ambiguous row is rejected with its line number. */
final class CsvRecordReader {
    private static final int MAX_FOOTER_ROWS = 50;

    private static final String HEADER_HINT = "; if the header is on another line, set header_line";
    private static final Pattern FREE_TEXT = Pattern.compile("(?s)#.*|(?=.*\\p{L}).*\\S\\s+\\S.*|.*[：。].*");
    private static final Pattern SENTENCE =
            Pattern.compile("[^\\s\\d]\\S*+\\s++\\S++\\s++\\S|\\(\\d+ rows?\\)|[^：。:\\d]*+[：。:]");
    private static final Pattern ERROR_MESSAGE = Pattern.compile("(?i)error|exception|traceback|timeout|timed out");
    private static final Pattern ID = Pattern.compile("[^\\s\\d]*+\\d\\S*+( \\d\\d:\\S++)?");

    private record Row(List<String> cells, long line, boolean followsBlankLine) {}

    private final List<String> names;
    private final long headerLine;
    private final CsvOptions options;
    private final Consumer<JsonNode> records;

    /** The last rows so far, which are the footer unless more rows follow. */
    private final Deque<Row> possibleFooter = new ArrayDeque<>();

    private long rowCount;

    /** True while each first cell is one word with a digit, or a time. */
    private boolean hasIdsInFirstColumn = true;

    private CsvRecordReader(Row header, CsvOptions options, Consumer<JsonNode> records) throws IOException {
        names = header.cells().stream()
                .map(name -> name.replace('\u00A0', ' ').strip())
                .toList();
        headerLine = header.line();
        this.options = options;
        this.records = records;
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            if (!name.isEmpty() && !seen.add(name)) {
                throw new IOException("line " + headerLine + ": the header names \"" + name + "\" twice; rename one");
            }
        }
    }

    /** Passes each row to {@code records}, and returns a row with the header's columns and no values. */
    static CsvRow read(BufferedReader reader, CsvOptions options, Consumer<JsonNode> records) throws IOException {
        CsvDialect dialect = CsvDialect.detect(reader, options);
        boolean isTsv = dialect.format().getDelimiterString().equals("\t");
        CsvRecordReader table = null;
        try (CSVParser parser = dialect.format().parse(reader)) {
            Iterator<CSVRecord> rows = parser.iterator();
            boolean followsBlankLine = false;
            long firstLine = dialect.skippedLineCount() + 1L;
            for (long line = firstLine; hasNext(rows, line); line = firstLine + parser.getCurrentLineNumber()) {
                Row row = new Row(Arrays.asList(rows.next().values()), line, followsBlankLine);
                followsBlankLine = isBlank(row.cells());
                if (followsBlankLine) {
                    continue;
                }
                if (isTsv && options.isQuoted() == null) {
                    requireUnambiguousQuotes(row);
                }
                if (table == null) {
                    table = new CsvRecordReader(row, options, records);
                } else {
                    table.addRow(row);
                }
            }
        }
        if (table == null) {
            throw new MalformedContentException("is empty, and a CSV needs a header");
        }
        CsvRow blankRow = new CsvRow();
        table.names.stream().filter(name -> !name.isEmpty()).forEach(blankRow::putNull);
        return blankRow;
    }

    private static boolean hasNext(Iterator<CSVRecord> rows, long line) throws IOException {
        try {
            return rows.hasNext();
        } catch (UncheckedIOException e) {
            if (!(e.getCause() instanceof CSVException)) {
                throw requireNonNull(e.getCause());
            }
            throw new IOException(
                    "line " + line + ": a quoted cell is not closed properly; write a quote inside one as \"\","
                            + " or set quoted: false if quotes are ordinary characters",
                    e);
        }
    }

    /** Two stray quotes in a TSV would otherwise merge all the rows between them into one cell. */
    private static void requireUnambiguousQuotes(Row row) throws IOException {
        int width = row.cells().size();
        if (width > 1
                && row.cells().stream().anyMatch(cell -> cell.indexOf('\n') >= 0 || cell.indexOf('\r') >= 0)
                && String.join("\t", row.cells())
                                .lines()
                                .filter(line -> line.split("\t", -1).length == width)
                                .count()
                        > 1) {
            throw new IOException("line " + row.line() + ": a quoted cell holds lines that look like rows;"
                    + " set quoted: false if they are rows, or quoted: true if they are one cell");
        }
    }

    static boolean isBlank(List<String> cells) {
        return cells.stream().allMatch(String::isBlank);
    }

    static boolean hasOnlyFirstCell(List<String> cells) {
        return isBlank(cells.subList(1, cells.size()));
    }

    /** True for a comment or several words, which is what titles and footers are. */
    static boolean isFreeText(String text) {
        return FREE_TEXT
                .matcher(text.length() > 200 ? text.substring(0, 200) : text)
                .matches();
    }

    private void addRow(Row row) throws IOException {
        Integer footerRowCount = options.footerRowCount();
        int retainedCount = footerRowCount != null
                ? footerRowCount
                : possibleFooter.size() < MAX_FOOTER_ROWS && mayBeFooter(row) ? MAX_FOOTER_ROWS : 0;
        possibleFooter.addLast(row);
        while (possibleFooter.size() > retainedCount) {
            emitRow(possibleFooter.removeFirst());
        }
    }

    /**
     * A footer is free text that cannot be a complete or truncated row. An error message that ends a failed export is
     * not a footer.
     */
    private boolean mayBeFooter(Row row) {
        List<String> cells = row.cells();
        String text = cells.get(0);
        if (names.size() == 1
                || rowCount == 0
                || !hasOnlyFirstCell(cells)
                || !isFreeText(text)
                || ERROR_MESSAGE.matcher(text).find()) {
            return false;
        }
        boolean isSeparated = row.followsBlankLine() || !possibleFooter.isEmpty() || text.startsWith("# ");
        return (isSeparated && (cells.size() < names.size() || hasIdsInFirstColumn))
                || (hasIdsInFirstColumn && SENTENCE.matcher(text).lookingAt());
    }

    private void emitRow(Row row) throws IOException {
        List<String> cells = row.cells();
        int width = names.size();
        if (cells.size() < width
                ? !isBlank(names.subList(cells.size(), width))
                : !isBlank(cells.subList(width, cells.size()))) {
            throw new IOException("line %d has %d cells, but the header on line %d has %d%s"
                    .formatted(
                            row.line(),
                            cells.size(),
                            headerLine,
                            width,
                            cells.size() > width
                                    ? HEADER_HINT + "; put a cell that holds the separator in quotes, or set separator"
                                    : "; if it is a footer, set skip_footer to the number of its rows"));
        }
        if (cells.equals(names)) {
            throw new IOException("line " + row.line() + " repeats the header; remove it");
        }
        CsvRow record = new CsvRow();
        for (int i = 0; i < Math.min(width, cells.size()); i++) {
            // A data frame is saved with its index in a first column that has no name.
            if (!names.get(i).isEmpty() || (i == 0 && !cells.get(0).isBlank() && names.lastIndexOf("") == 0)) {
                record.put(names.get(i), cells.get(i));
            } else if (!cells.get(i).isBlank()) {
                throw new IOException("line %d has a value in column %d, which has no name in the header on line %d%s"
                        .formatted(row.line(), i + 1, headerLine, HEADER_HINT));
            }
        }
        rowCount++;
        hasIdsInFirstColumn = hasIdsInFirstColumn && ID.matcher(cells.get(0)).matches();
        records.accept(record);
    }
}
