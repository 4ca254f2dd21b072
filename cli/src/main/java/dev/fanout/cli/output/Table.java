package dev.fanout.cli.output;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prints rows in aligned columns. The first thousand rows set the widths, so that any number can stream through. */
public final class Table implements AutoCloseable {
    private static final int SIZING_ROWS = 1_000;
    private static final int MAX_PADDED_WIDTH = 80;
    private static final Pattern NUMERIC_CELL = Pattern.compile("|\\?|-?[\\d,.]+(/s|ms|[smhd]( \\d+[smh])?)?");

    private final String indent;
    private final List<List<String>> bufferedRows = new ArrayList<>();
    private final int[] widths;
    private final boolean[] isTextColumn;
    private boolean isSized;

    public Table(List<String> header) {
        this("", header);
    }

    public Table(String indent, List<String> header) {
        this.indent = indent;
        widths = new int[header.size()];
        isTextColumn = new boolean[header.size()];
        bufferedRows.add(header.stream().map(Terminal::escapeControlCharacters).toList());
    }

    public static Table of(String... header) {
        return new Table(List.of(header));
    }

    /** A null is an empty cell. */
    public void addRow(@Nullable Object... cells) {
        List<String> row = Arrays.stream(cells)
                .map(cell -> Terminal.escapeControlCharacters(Objects.toString(cell, "")))
                .toList();
        if (isSized) {
            printRow(row);
            return;
        }
        bufferedRows.add(row);
        for (int i = 0; i < widths.length; i++) {
            isTextColumn[i] |= !NUMERIC_CELL.matcher(row.get(i)).matches();
        }
        if (bufferedRows.size() > SIZING_ROWS) {
            close();
        }
    }

    @Override
    public void close() {
        for (List<String> row : bufferedRows) {
            for (int i = 0; i < widths.length; i++) {
                widths[i] = Math.max(widths[i], Math.min(MAX_PADDED_WIDTH, getDisplayWidth(row.get(i))));
            }
        }
        bufferedRows.forEach(this::printRow);
        bufferedRows.clear();
        isSized = true;
    }

    private void printRow(List<String> row) {
        StringJoiner line = new StringJoiner("  ", indent, "");
        for (int i = 0; i < widths.length; i++) {
            String padding = " ".repeat(Math.max(0, widths[i] - getDisplayWidth(row.get(i))));
            line.add(isTextColumn[i] ? row.get(i) + padding : padding + row.get(i));
        }
        Terminal.OUT.println(line.toString().stripTrailing());
    }

    /** Returns the width of {@code text} in terminal columns: 2 for East Asian characters and emoji, 0 for accents. */
    static int getDisplayWidth(String text) {
        return text.codePoints()
                .map(c -> c < 0x300 ? 1 : Character.getType(c) == Character.NON_SPACING_MARK ? 0 : isWide(c) ? 2 : 1)
                .sum();
    }

    private static boolean isWide(int c) {
        return (c >= 0x2E80 && c <= 0xA4CF)
                || (c >= 0xAC00 && c <= 0xD7A3)
                || (c >= 0xF900 && c <= 0xFAFF)
                || (c >= 0xFF01 && c <= 0xFF60)
                || (c >= 0x1F300 && c <= 0x3FFFD);
    }
}
