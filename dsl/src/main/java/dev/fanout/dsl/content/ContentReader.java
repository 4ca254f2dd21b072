package dev.fanout.dsl.content;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.markup.HtmlElementNode;
import dev.fanout.dsl.markup.HtmlParser;
import dev.fanout.internal.json.CsvRow;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.json.JsonErrors;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.zip.ZipException;
import org.apache.commons.io.IOUtils;
import org.jsoup.nodes.Document;
import org.jspecify.annotations.Nullable;

/**
 * Parses a response body or a file into JSON, using a step's {@code as}, {@code charset} and CSV settings. Failures are
 * {@link StepException}s.
 */
public record ContentReader(ContentFormat format, @Nullable Charset charset, CsvOptions csv) {
    private static final Pattern JSON_LINES_TYPE = Pattern.compile("(?i)\\s*\\w+/(x-)?(ndjson|jsonl|json-?lines)\\b");

    public ContentReader(ContentFormat format, @Nullable Charset charset) {
        this(format, charset, CsvOptions.DETECTED);
    }

    /** Parses a decompressed response body; {@code url} is the base URL of its links. */
    public JsonNode readBody(byte[] bytes, String contentType, String url) {
        try {
            Charsets.DecodedText decoded = Charsets.decode(bytes, this, contentType);
            boolean isJsonLines = format == ContentFormat.JSON
                    && JSON_LINES_TYPE.matcher(contentType).lookingAt();
            JsonNode body =
                    readDocument(isJsonLines ? ContentFormat.JSON_LINES : format, decoded.text(), url, contentType);
            if (body instanceof HtmlElementNode page) {
                page.setQueryCharset(decoded.charset());
            }
            return body;
        } catch (IOException e) {
            throw describeReadFailure("the body", e);
        }
    }

    /** Parses an entire file, for a step that has a {@code rows} expression. */
    public JsonNode readFile(String name, InputStream bytes) {
        try {
            return readDocument(format, IOUtils.toString(openReader(name, bytes)), "", "");
        } catch (IOException e) {
            throw describeReadFailure(name, e);
        }
    }

    /** Streams a file's records. */
    public void readRecords(String name, InputStream bytes, Consumer<JsonNode> records) {
        try {
            switch (format) {
                case CSV -> CsvRecordReader.read(openReader(name, bytes), csv, records);
                case JSON, JSON_LINES -> JsonRecordReader.read(openReader(name, bytes), format, records);
                case TEXT -> readLines(openReader(name, bytes), records);
                case HTML, XML -> records.accept(readFile(name, bytes));
            }
        } catch (IOException e) {
            throw describeReadFailure(name, e);
        }
    }

    /** Turns a row that was stored as plain JSON back into a CSV row or an XML element. */
    public JsonNode restoreRow(JsonNode row) {
        if (format == ContentFormat.CSV && row instanceof ObjectNode members && !(row instanceof CsvRow)) {
            return new CsvRow().setAll(members);
        }
        if (format != ContentFormat.XML
                || !(row instanceof TextNode)
                || !row.asText().startsWith("<")) {
            return row;
        }
        try {
            return new HtmlElementNode(XmlParser.parse(row.asText(), "").child(0), row.asText());
        } catch (IOException e) {
            return row;
        }
    }

    private BufferedReader openReader(String name, InputStream bytes) throws IOException {
        return Charsets.openReader(Archives.unpackFile(name, bytes), charset == null ? UTF_8 : charset);
    }

    private JsonNode readDocument(ContentFormat actualFormat, String text, String url, String contentType)
            throws IOException {
        return switch (actualFormat) {
            case JSON -> JsonRecordReader.readDocument(new StringReader(text));
            case TEXT -> TextNode.valueOf(text);
            case HTML -> new HtmlElementNode(HtmlParser.parsePage(text, url));
            case XML -> {
                Document document = XmlParser.parse(text, url);
                if (document.child(0).nameIs("html") && !contentType.contains("xhtml")) {
                    throw new MalformedContentException("is an HTML page, not XML");
                }
                yield new HtmlElementNode(document);
            }
            case CSV -> {
                RecordList records = new RecordList();
                records.setBlankRow(
                        CsvRecordReader.read(new BufferedReader(new StringReader(text)), csv, records::add));
                yield records;
            }
            case JSON_LINES -> {
                RecordList records = new RecordList();
                JsonRecordReader.read(new StringReader(text), actualFormat, records::add);
                yield records;
            }
        };
    }

    private static void readLines(BufferedReader reader, Consumer<JsonNode> records) throws IOException {
        for (String line = reader.readLine(); line != null; line = reader.readLine()) {
            if (!line.isBlank()) {
                records.accept(TextNode.valueOf(line));
            }
        }
    }

    private StepException describeReadFailure(String subject, IOException failure) {
        return failure instanceof CharacterCodingException
                ? StepException.retryable(
                        ErrorCode.CONTENT,
                        subject + " is not " + (charset == null ? UTF_8 : charset)
                                + " text; name its encoding with charset:, as in charset: GBK, UTF-16 or windows-1252")
                : describeFailure(subject, failure);
    }

    static StepException describeFailure(String subject, IOException failure) {
        if (failure instanceof JsonProcessingException json) {
            if (JsonErrors.isNestingLimit(json)) {
                return new LimitException(subject, Json.MAX_NESTING, "levels of nesting");
            }
            String message = subject + " " + JsonErrors.describe(json);
            return json instanceof StreamConstraintsException
                    ? StepException.permanent(ErrorCode.CONTENT, message)
                    : StepException.retryable(ErrorCode.CONTENT, message);
        }
        if (failure instanceof ZipException || failure instanceof EOFException) {
            return StepException.retryable(
                    ErrorCode.CONTENT, subject + " is a truncated, corrupt or encrypted archive");
        }
        return StepException.retryable(
                ErrorCode.CONTENT,
                subject + (failure instanceof MalformedContentException ? " " : ": ") + failure.getMessage());
    }
}
