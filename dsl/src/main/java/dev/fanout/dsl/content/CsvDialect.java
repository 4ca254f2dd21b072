package dev.fanout.dsl.content;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * How a CSV is laid out, detected from its first lines.
 *
 * @param skippedLineCount the lines above the header, which {@link #detect} has consumed
 */
record CsvDialect(CSVFormat format, int skippedLineCount) {
    private static final int SAMPLE_CHARS = 65_536;
    private static final List<String> SEPARATORS = List.of(",", ";", "\t", "|");
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=([,;\t|])\"?");
    private static final Pattern MARKUP = Pattern.compile("(?is)\\s*<(?:[!?]|html\\b|[a-z][^>]*>.*?</).*");
    private static final Pattern JSON = Pattern.compile("(?s)\\s*(?:\\{\\s*[\"}]|\\[\\s*(?:[]{\\[]|\".*]\\s*$)).*");

    /** A quoted header, or a doubled quote in a quoted cell: the writer of this TSV does quote. */
    private static final Pattern QUOTING = Pattern.compile("\\A\"|\\t\"[^\"\\t\\n]+\"\"[^\"\\t\\n]");

    /** Leaves {@code reader} at the header. */
    static CsvDialect detect(BufferedReader reader, CsvOptions options) throws IOException {
        Integer headerLine = options.headerLine();
        int skippedCount = headerLine == null ? 0 : skipLines(reader, headerLine - 1);
        String sample = peek(reader);
        requireCsv(sample, headerLine);
        List<String> lines = sample.lines().toList();
        Matcher hint = EXCEL_HINT.matcher(lines.get(0));
        String explicitSeparator = options.separator() == null && hint.matches() ? hint.group(1) : options.separator();
        List<String> separators = explicitSeparator != null
                ? List.of(explicitSeparator)
                : SEPARATORS.stream()
                        .filter(separator -> separator.equals(",") || sample.contains(separator))
                        .toList();
        skippedCount += skipLines(reader, hint.matches() ? 1 : 0);
        boolean isTruncated = sample.length() == SAMPLE_CHARS && lines.size() > 2;
        List<String> completeLines = lines.subList(hint.matches() ? 1 : 0, lines.size() - (isTruncated ? 1 : 0));
        List<CsvSample> candidates = separators.stream()
                .map(separator ->
                        new CsvSample(createFormat(separator, sample, options), completeLines, headerLine != null))
                .toList();
        CsvSample best = chooseBest(candidates, skippedCount);
        return new CsvDialect(best.getFormat(), skippedCount + skipLines(reader, best.getPreambleLineCount()));
    }

    private static void requireCsv(String sample, @Nullable Integer headerLine) throws IOException {
        if (sample.chars().limit(2).anyMatch(character -> character == 0)) {
            throw new CharacterCodingException();
        }
        if (sample.isBlank()) {
            throw new MalformedContentException(
                    headerLine == null
                            ? "is empty, and a CSV needs a header"
                            : "ends before header_line " + headerLine);
        }
        if (MARKUP.matcher(sample).matches()) {
            throw new MalformedContentException("is HTML or XML, not CSV");
        }
        if (JSON.matcher(sample).matches()) {
            throw new MalformedContentException("is JSON, not CSV");
        }
    }

    private static CsvSample chooseBest(List<CsvSample> candidates, int skippedCount) throws IOException {
        Comparator<CsvSample> fit = Comparator.comparingInt(CsvSample::countFittingRows)
                .thenComparingInt(sample -> -sample.getPreambleLineCount())
                .thenComparingInt(CsvSample::getHeaderWidth);
        List<CsvSample> tables = candidates.stream()
                .filter(sample -> sample.getHeaderWidth() > 1)
                .sorted(fit.reversed())
                .toList();
        if (tables.size() > 1 && fit.compare(tables.get(0), tables.get(1)) == 0) {
            throw new IOException(
                    "line %d: both '%s' and '%s' could be the separator; set separator, or put the header's names in quotes"
                            .formatted(
                                    skippedCount + tables.get(0).getPreambleLineCount() + 1,
                                    tables.get(0).getFormat().getDelimiterString(),
                                    tables.get(1).getFormat().getDelimiterString()));
        }
        return tables.stream()
                .findFirst()
                .or(() -> candidates.stream()
                        .filter(CsvSample::hasTableBelowFirstRow)
                        .findFirst())
                .orElse(candidates.get(0));
    }

    private static CSVFormat createFormat(String separator, String sample, CsvOptions options) {
        CSVFormat quoted = CSVFormat.RFC4180.builder().setDelimiter(separator).get();
        boolean isQuoted = Objects.requireNonNullElseGet(
                options.isQuoted(),
                () -> !separator.equals("\t") || QUOTING.matcher(sample).find() || hasValidQuotes(quoted, sample));
        return isQuoted ? quoted : quoted.builder().setQuote(null).get();
    }

    /** Many writers of TSV never quote, so a quote that does not enclose its cell is part of the value. */
    private static boolean hasValidQuotes(CSVFormat format, String sample) {
        try (CSVParser parser = CSVParser.parse(
                sample,
                format.builder().setLenientEof(sample.length() == SAMPLE_CHARS).get())) {
            parser.forEach(record -> {});
            return true;
        } catch (IOException | UncheckedIOException e) {
            return false;
        }
    }

    private static String peek(BufferedReader reader) throws IOException {
        char[] sample = new char[SAMPLE_CHARS];
        reader.mark(SAMPLE_CHARS + 1);
        int length = IOUtils.read(reader, sample);
        reader.reset();
        return new String(sample, 0, length);
    }

    private static int skipLines(BufferedReader reader, int count) throws IOException {
        int skippedCount = 0;
        while (skippedCount < count && reader.readLine() != null) {
            skippedCount++;
        }
        return skippedCount;
    }
}
