package dev.fanout.dsl.expression.function;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.url.PercentEncoding;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.json.JsonErrors;
import dev.fanout.internal.text.Strings;
import java.util.Base64;
import java.util.Map;
import java.util.function.UnaryOperator;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;

/** jq's functions that convert or encode strings. */
public final class StringFunctions {
    private StringFunctions() {}

    public static void addTo(Map<String, Function> functions) {
        functions.put("tojson/0", FunctionAdapters.of(in -> TextNode.valueOf(Json.write(in))));
        functions.put("tostring/0", mapText(text -> text));
        functions.put("@text/0", functions.get("tostring/0"));
        functions.put("@json/0", functions.get("tojson/0"));
        functions.put(
                "@html/0",
                mapText(text -> text.replace("&", "&amp;")
                        .replace("<", "&lt;")
                        .replace(">", "&gt;")
                        .replace("'", "&apos;")
                        .replace("\"", "&quot;")));
        functions.put("fromjson/0", FunctionAdapters.of(StringFunctions::parseJson));
        functions.put("implode/0", FunctionAdapters.of(StringFunctions::implode));
        functions.put("ascii_downcase/0", FunctionAdapters.of(in -> shiftLetters(in, 'A', 'a')));
        functions.put("ascii_upcase/0", FunctionAdapters.of(in -> shiftLetters(in, 'a', 'A')));
        functions.put("@uri/0", mapText(PercentEncoding::encodeComponent));
        functions.put("@base64/0", mapText(text -> Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
        functions.put("@base64d/0", FunctionAdapters.of(StringFunctions::decodeBase64));
    }

    private static Function mapText(UnaryOperator<String> mapper) {
        return FunctionAdapters.of(in -> TextNode.valueOf(mapper.apply(toText(in))));
    }

    private static String toText(JsonNode value) {
        return value.isTextual() ? value.asText() : Json.write(value);
    }

    private static JsonNode parseJson(JsonNode in) throws JsonQueryException {
        try {
            return Json.parse(requireText(in));
        } catch (JsonQueryException e) {
            throw e;
        } catch (JsonProcessingException e) {
            throw new JsonQueryException(Strings.abbreviate(Json.write(in), 40) + " " + JsonErrors.describe(e), e);
        }
    }

    private static JsonNode implode(JsonNode codePoints) throws JsonQueryException {
        if (!codePoints.isArray() || !Json.streamValues(codePoints).allMatch(JsonNode::isNumber)) {
            throw new JsonQueryTypeException("%s cannot be imploded: an array of code points is required", codePoints);
        }
        StringBuilder text = new StringBuilder();
        for (JsonNode number : codePoints) {
            int codePoint = (int) number.doubleValue();
            boolean isValid =
                    Character.isValidCodePoint(codePoint) && Character.getType(codePoint) != Character.SURROGATE;
            text.appendCodePoint(isValid ? codePoint : 0xFFFD);
        }
        return TextNode.valueOf(text.toString());
    }

    private static JsonNode shiftLetters(JsonNode in, char from, char to) throws JsonQueryException {
        char[] characters = requireText(in).toCharArray();
        for (int i = 0; i < characters.length; i++) {
            if (characters[i] >= from && characters[i] < from + 26) {
                characters[i] = (char) (characters[i] - from + to);
            }
        }
        return TextNode.valueOf(new String(characters));
    }

    private static JsonNode decodeBase64(JsonNode in) throws JsonQueryException {
        try {
            return TextNode.valueOf(
                    new String(Base64.getDecoder().decode(toText(in).replaceFirst("(?s)=.*", "")), UTF_8));
        } catch (IllegalArgumentException e) {
            throw new JsonQueryTypeException("%s is not valid base64 data", in);
        }
    }

    static String requireText(JsonNode value) throws JsonQueryException {
        if (!value.isTextual()) {
            throw new JsonQueryTypeException("%s is not a string", value);
        }
        return value.asText();
    }
}
