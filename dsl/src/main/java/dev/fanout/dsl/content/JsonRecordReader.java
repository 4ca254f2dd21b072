package dev.fanout.dsl.content;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.io.Reader;
import java.util.List;
import java.util.function.Consumer;

/** Parses JSON and JSON Lines from response bodies and files. */
final class JsonRecordReader {
    private JsonRecordReader() {}

    /** Reads one document, or a {@link RecordList} if several objects follow each other on separate lines. */
    static JsonNode readDocument(Reader reader) throws IOException {
        try (JsonParser parser = Json.createLenientParser(reader)) {
            JsonNode first = readValue(parser);
            int lastLine = parser.currentLocation().getLineNr();
            if (parser.nextToken() == null) {
                return first;
            }
            RecordList records = new RecordList();
            records.add(first);
            do {
                if (!first.isObject()
                        || !parser.isExpectedStartObjectToken()
                        || parser.currentTokenLocation().getLineNr() == lastLine) {
                    throw new MalformedContentException("is not valid JSON at line "
                            + parser.currentTokenLocation().getLineNr()
                            + ": another value follows the first; for JSON Lines, write as: jsonl");
                }
                records.add(readValue(parser));
                lastLine = parser.currentLocation().getLineNr();
            } while (parser.nextToken() != null);
            return records;
        }
    }

    /**
     * Streams the items of a JSON file's top-level array, or else each top-level value. An array of objects is records
     * in JSON Lines too.
     */
    static void read(Reader reader, ContentFormat format, Consumer<JsonNode> records) throws IOException {
        try (JsonParser parser = Json.createLenientParser(reader)) {
            while (parser.nextToken() != null) {
                if (format == ContentFormat.JSON && parser.isExpectedStartArrayToken()) {
                    while (parser.nextToken() != JsonToken.END_ARRAY) {
                        records.accept(readValue(parser));
                    }
                } else {
                    JsonNode value = readValue(parser);
                    (value.path(0).isObject() ? value : List.of(value)).forEach(records);
                }
            }
        }
    }

    private static JsonNode readValue(JsonParser parser) throws IOException {
        return Json.getMapper().readValue(parser, JsonNode.class);
    }
}
