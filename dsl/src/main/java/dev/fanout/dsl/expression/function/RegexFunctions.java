package dev.fanout.dsl.expression.function;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.internal.json.Json;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;
import net.thisptr.jackson.jq.internal.misc.OnigUtils;
import net.thisptr.jackson.jq.internal.misc.UnicodeUtils;
import org.joni.Matcher;
import org.joni.Option;
import org.joni.Region;
import org.joni.exception.JOniException;
import org.jspecify.annotations.Nullable;

/**
 * The primitives under jq's {@code test}, {@code match}, {@code capture}, {@code sub} and their like. jackson-jq's own
 * decode with the platform's charset, backtrack without a limit, and never finish a {@code gsub} that matches nothing.
 */
public final class RegexFunctions {
    private static final Duration MAX_SEARCH_CPU_TIME = Duration.ofSeconds(3);

    private RegexFunctions() {}

    public static void addTo(Map<String, Function> functions) {
        functions.put("_matches/2", FunctionAdapters.ofValues((in, args) -> findMatches(in, args[0], args[1])));
        functions.put("_between/1", FunctionAdapters.ofValues((in, args) -> splitAround(in.asText(), args[0])));
    }

    /** The matches as jq's {@code match} gives them, with offsets in code points. */
    private static ArrayNode findMatches(JsonNode in, JsonNode regex, JsonNode flags) throws JsonQueryException {
        if (!in.isTextual()) {
            throw new JsonQueryTypeException("%s cannot be matched, as it is not a string", in);
        }
        OnigUtils.Pattern pattern = compile(regex, flags);
        byte[] bytes = in.asText().getBytes(UTF_8);
        int[] points = UnicodeUtils.UTF8CharIndex(bytes);
        ArrayNode matches = Json.createArray();
        int from = 0;
        while (from <= bytes.length && (pattern.global || matches.isEmpty())) {
            Matcher matcher = search(pattern, bytes, from);
            if (matcher == null) {
                break;
            }
            ArrayNode captures = describeSpan(matches.addObject(), bytes, points, matcher.getBegin(), matcher.getEnd())
                    .putArray("captures");
            Region groups = matcher.getRegion();
            for (int group = 1; groups != null && group < groups.getNumRegs(); group++) {
                describeSpan(captures.addObject(), bytes, points, groups.getBeg(group), groups.getEnd(group))
                        .put("name", pattern.names[group]);
            }
            from = matcher.getEnd() > matcher.getBegin()
                    ? matcher.getEnd()
                    : findNextCharacterOffset(bytes, matcher.getEnd());
        }
        return matches;
    }

    private static OnigUtils.Pattern compile(JsonNode regex, JsonNode flags) throws JsonQueryException {
        try {
            return new OnigUtils.Pattern(
                    StringFunctions.requireText(regex), flags.isNull() ? null : StringFunctions.requireText(flags));
        } catch (JOniException e) {
            throw new JsonQueryException(
                    Json.write(regex) + " is not a valid regular expression: " + e.getMessage(), e);
        }
    }

    /** Returns the matcher at the first match from byte {@code from}, or null if there is none. */
    private static @Nullable Matcher search(OnigUtils.Pattern pattern, byte[] bytes, int from) {
        record Search(Matcher matcher, int status) {}
        Search search = CpuTimeLimit.run(MAX_SEARCH_CPU_TIME, timeout -> {
                    OperationLimit.recordOperation();
                    Matcher matcher = pattern.regex.matcher(bytes, 0, bytes.length, timeout.toNanos());
                    int status = matcher.search(from, bytes.length, Option.NONE);
                    return status == Matcher.INTERRUPTED ? Optional.empty() : Optional.of(new Search(matcher, status));
                })
                .orElseThrow(() -> new LimitException(
                        "a regular expression", MAX_SEARCH_CPU_TIME.toSeconds(), "seconds of processor time"));
        return search.status() == Matcher.FAILED ? null : search.matcher();
    }

    private static int findNextCharacterOffset(byte[] bytes, int byteOffset) {
        int next = byteOffset + 1;
        while (next < bytes.length && (bytes[next] & 0xC0) == 0x80) {
            next++;
        }
        return next;
    }

    private static ObjectNode describeSpan(ObjectNode span, byte[] bytes, int[] points, int begin, int end) {
        return begin < 0
                ? span.put("offset", -1).putNull("string").put("length", 0)
                : span.put("offset", points[begin])
                        .put("length", points[end] - points[begin])
                        .put("string", new String(bytes, begin, end - begin, UTF_8));
    }

    /** Returns the text before, between and after {@code matches}. */
    private static JsonNode splitAround(String text, JsonNode matches) {
        int[] points = text.codePoints().toArray();
        ArrayNode parts = Json.createArray();
        int start = 0;
        for (JsonNode match : matches) {
            int offset = match.get("offset").asInt();
            parts.add(new String(points, start, offset - start));
            start = offset + match.get("length").asInt();
        }
        return parts.add(new String(points, start, points.length - start));
    }
}
