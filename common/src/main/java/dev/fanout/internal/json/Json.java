package dev.fanout.internal.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.fanout.internal.text.Strings;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.io.output.StringBuilderWriter;
import org.jspecify.annotations.Nullable;

/** Shared JSON reading and writing. Numbers keep full precision, and the nesting depth is limited. */
public final class Json {
    public static final int MAX_NESTING = 500;

    private static final int MAX_PLAIN_SCALE = 1_000;
    private static final Pattern ESCAPE_SEQUENCE = Pattern.compile("\\\\(?:u0000|.)");

    private static final JsonMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_NESTING)
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .addModules(new JavaTimeModule(), new Jdk8Module())
            .build();
    private static final ObjectReader DOCUMENT_READER =
            MAPPER.readerFor(JsonNode.class).with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private static final ObjectReader LENIENT_READER = DOCUMENT_READER.with(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS);

    /** Created when the first CSV row is bound. */
    private static final class CaseInsensitive {
        static final ObjectMapper MAPPER = new JsonMapper.Builder(Json.MAPPER.copy())
                .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
                .build();
    }

    private Json() {}

    public static ObjectMapper getMapper() {
        return MAPPER;
    }

    public static ObjectNode createObject() {
        return JsonNodeFactory.instance.objectNode();
    }

    /** A shallow copy of an object, or an empty object for any other value. The copy of a CSV row is a CSV row. */
    public static ObjectNode copyMembers(JsonNode value) {
        ObjectNode copy = value instanceof CsvRow ? new CsvRow() : createObject();
        return value instanceof ObjectNode members ? copy.setAll(members) : copy;
    }

    /**
     * Streams an array's items or an object's values. Spring Boot 3.4 manages Jackson 2.18, which lacks
     * {@code valueStream}.
     */
    public static Stream<JsonNode> streamValues(JsonNode container) {
        return StreamSupport.stream(container.spliterator(), false);
    }

    public static boolean isNaN(JsonNode value) {
        return value.isDouble() && Double.isNaN(value.doubleValue());
    }

    /** Creates a parser for external JSON, which may contain {@code NaN} and {@code Infinity}. */
    public static JsonParser createLenientParser(Reader text) throws IOException {
        return new NonFiniteNumberParser(LENIENT_READER.createParser(text));
    }

    public static ArrayNode createArray() {
        return JsonNodeFactory.instance.arrayNode();
    }

    /** Returns the narrowest numeric node that represents {@code value} exactly. */
    public static JsonNode createNumber(BigDecimal value) {
        if (value.scale() > 0 || value.scale() < -MAX_PLAIN_SCALE) {
            return DecimalNode.valueOf(value);
        }
        BigInteger integer = value.toBigInteger();
        if (integer.bitLength() < Integer.SIZE) {
            return IntNode.valueOf(integer.intValue());
        }
        return integer.bitLength() < Long.SIZE
                ? LongNode.valueOf(integer.longValue())
                : BigIntegerNode.valueOf(integer);
    }

    /** Parses one complete external document. */
    public static JsonNode parse(String text) throws JsonProcessingException {
        return DOCUMENT_READER.readValue(text);
    }

    /** Parses a document that Fanout or PostgreSQL wrote. */
    public static JsonNode parseStored(String text) {
        try {
            return parse(text);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static JsonNode toTree(@Nullable Object value) {
        return MAPPER.valueToTree(value);
    }

    public static <T> T bind(JsonNode value, Class<T> type) throws JsonProcessingException {
        return (value instanceof CsvRow ? CaseInsensitive.MAPPER : MAPPER).treeToValue(value, type);
    }

    /** Writes a document that PostgreSQL accepts as {@code jsonb}. */
    public static String write(JsonNode value) {
        StringBuilderWriter output = new StringBuilderWriter();
        try (JsonGenerator generator = MAPPER.getFactory().createGenerator(output)) {
            write(value, generator);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String text = Strings.sanitizeForPostgres(output.toString());
        return text.contains("\\u0000")
                ? ESCAPE_SEQUENCE
                        .matcher(text)
                        .replaceAll(escape -> escape.group().length() > 2 ? "\uFFFD" : "$0")
                : text;
    }

    /** As in jq, NaN is written as null and an infinity as the largest double. */
    private static void write(JsonNode value, JsonGenerator generator) throws IOException {
        if (value.isObject()) {
            generator.writeStartObject();
            for (Map.Entry<String, JsonNode> member : value.properties()) {
                generator.writeFieldName(member.getKey());
                write(member.getValue(), generator);
            }
            generator.writeEndObject();
        } else if (value.isArray()) {
            generator.writeStartArray();
            for (JsonNode item : value) {
                write(item, generator);
            }
            generator.writeEndArray();
        } else if (value.isTextual()) {
            generator.writeString(value.asText());
        } else if (value.isNull() || isNaN(value)) {
            generator.writeNull();
        } else if (value.isDouble() && Double.isInfinite(value.doubleValue())) {
            generator.writeNumber(value.doubleValue() < 0 ? "-1.7976931348623157e+308" : "1.7976931348623157e+308");
        } else if (value.isBoolean()) {
            generator.writeBoolean(value.booleanValue());
        } else if (value.isInt() || value.isLong()) {
            generator.writeNumber(value.longValue());
        } else if (value.isNumber()) {
            generator.writeNumber(toText(value));
        } else {
            generator.writeTree(value);
        }
    }

    /** Formats {@code value} for a URL or column: a string unquoted, a number in plain notation, the rest as JSON. */
    public static String toText(JsonNode value) {
        if (value.isBigDecimal() || (value.isDouble() && Double.isFinite(value.doubleValue()))) {
            BigDecimal number = value.isDouble()
                    ? new BigDecimal(NumberOutput.toString(value.doubleValue(), true)).stripTrailingZeros()
                    : value.decimalValue();
            return Math.abs(number.scale()) <= MAX_PLAIN_SCALE ? number.toPlainString() : number.toString();
        }
        return value.isContainerNode() ? write(value) : value.asText();
    }

    /** Returns the estimated heap size of {@code value} in bytes. */
    public static long estimateSizeBytes(JsonNode value) {
        long bytes = value instanceof TextNode ? 32 + value.asText().length() : 32;
        for (JsonNode child : value) {
            bytes += estimateSizeBytes(child);
        }
        return bytes;
    }
}
