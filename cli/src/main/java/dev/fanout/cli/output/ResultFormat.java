package dev.fanout.cli.output;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.json.Json;
import dev.fanout.store.sink.JdbcJsonMapper;
import dev.fanout.store.sink.UserSqlExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;

/** The streaming output formats of {@code fanout sql}. */
public enum ResultFormat {
    TABLE,
    CSV,
    JSON;

    /** Matches text that a spreadsheet would evaluate as a formula. A plain signed number is not a formula. */
    private static final Pattern FORMULA_PATTERN =
            Pattern.compile("(?s)(?![-+]\\d+(\\.\\d+)?$)(\\s*[=+\\-@]|[\\t\\r]).*");

    /** Receives a result, and prints the end of it when it is finished. */
    public interface Printer extends UserSqlExecutor.ResultHandler {
        void finish();
    }

    public Printer createPrinter() {
        return switch (this) {
            case TABLE -> new TablePrinter();
            case CSV -> new CsvPrinter();
            case JSON -> new JsonPrinter();
        };
    }

    private static final class TablePrinter implements Printer {
        private @Nullable Table table;
        private long rowCount;

        @Override
        public void onColumns(List<String> names) {
            table = new Table(names);
        }

        @Override
        public void onRow(List<JsonNode> values) {
            requireNonNull(table)
                    .addRow(values.stream()
                            .map(value -> value.isNull() ? "" : Json.toText(value))
                            .toArray());
            rowCount++;
        }

        @Override
        public void finish() {
            if (table != null) {
                table.close();
                Terminal.OUT.flush();
                Terminal.printStderr("(" + ValueFormatter.formatCount(rowCount, "row") + ")");
            }
        }
    }

    private static final class CsvPrinter implements Printer {
        private final CSVFormat format =
                CSVFormat.RFC4180.builder().setRecordSeparator('\n').get();

        @Override
        public void onColumns(List<String> names) {
            onRow(names.stream().<JsonNode>map(TextNode::valueOf).toList());
        }

        @Override
        public void onRow(List<JsonNode> values) {
            StringBuilder line = new StringBuilder();
            try {
                format.printRecord(
                        line, values.stream().map(CsvPrinter::formatCell).toArray());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            Terminal.OUT.print(line);
        }

        private static String formatCell(JsonNode value) {
            String text = value.isNull() ? "" : Json.toText(value);
            String escaped = value.isTextual() && FORMULA_PATTERN.matcher(text).matches() ? "'" + text : text;
            return Terminal.OUT_IS_TERMINAL ? Terminal.escapeControlCharacters(escaped) : escaped;
        }

        @Override
        public void finish() {}
    }

    private static final class JsonPrinter implements Printer {
        private String separator = "[";
        private final UserSqlExecutor.ResultHandler objects = JdbcJsonMapper.createObjectHandler(row -> {
            Terminal.OUT.print(separator + Terminal.escapeControlCharacters(Json.write(row)));
            separator = ",\n ";
        });

        @Override
        public void onColumns(List<String> names) {
            objects.onColumns(names);
        }

        @Override
        public void onRow(List<JsonNode> values) {
            objects.onRow(values);
        }

        @Override
        public void finish() {
            Terminal.OUT.println(separator.equals("[") ? "[]" : "]");
        }
    }
}
