package dev.fanout.dsl.content;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The format in which a response body or a file is parsed. */
public enum ContentFormat {
    JSON,
    JSON_LINES,
    CSV,
    HTML,
    XML,
    TEXT;

    /** The valid values of {@code as:}. */
    public static final List<String> NAMES = List.of("json", "jsonl", "html", "xml", "csv", "text");

    public static ContentFormat fromName(String name) {
        return name.equals("jsonl") ? JSON_LINES : valueOf(name.toUpperCase(Locale.ROOT));
    }

    public static Optional<ContentFormat> fromFileName(String name) {
        String unpacked = name.toLowerCase(Locale.ROOT).replaceFirst("\\.(gz|zip)$", "");
        return switch (unpacked.substring(unpacked.lastIndexOf('.') + 1)) {
            // A workbook is recognized by its content, and rejected with a hint.
            case "csv", "tsv", "xlsx", "xls", "ods" -> Optional.of(CSV);
            case "json" -> Optional.of(JSON);
            case "jsonl", "ndjson" -> Optional.of(JSON_LINES);
            case "html", "htm" -> Optional.of(HTML);
            case "xml" -> Optional.of(XML);
            default -> Optional.empty();
        };
    }
}
