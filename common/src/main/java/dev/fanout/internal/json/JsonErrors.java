package dev.fanout.internal.json;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.fanout.internal.text.Strings;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Describes a JSON syntax error without the parser's class and feature names. */
public final class JsonErrors {
    private static final Pattern UNEXPECTED = Pattern.compile(
            "(?:Unrecognized token|Non-standard token|Unexpected character \\(|Unexpected close marker) ?'(.+?)'");

    private JsonErrors() {}

    /** Returns the text that follows the document's name in a message, such as "is not valid JSON at line 2: …". */
    public static String describe(JsonProcessingException failure) {
        String message = String.valueOf(failure.getOriginalMessage());
        if (failure instanceof StreamConstraintsException) {
            return "passes the limit of "
                    + (isNestingLimit(failure)
                            ? Json.MAX_NESTING + " levels of nesting"
                            : "1,000 digits in a number or 50,000 characters in a name");
        }
        String position = failure.getLocation() == null
                ? ""
                : " at line %d, column %d"
                        .formatted(
                                failure.getLocation().getLineNr(),
                                failure.getLocation().getColumnNr());
        return "is not valid JSON" + position + ": " + describeCause(message);
    }

    public static boolean isNestingLimit(JsonProcessingException failure) {
        return failure instanceof StreamConstraintsException
                && failure.getOriginalMessage().contains("nesting");
    }

    private static String describeCause(String message) {
        if (message.startsWith("No content")) {
            return "it is empty";
        }
        if (message.contains("end-of-input")) {
            return "it is truncated";
        }
        if (message.startsWith("Trailing token")) {
            return "another value follows the first";
        }
        Matcher unexpected = UNEXPECTED.matcher(message);
        if (!unexpected.lookingAt()) {
            return message.contains("CTRL-CHAR")
                    ? "it has a control character; in a string, write a line break as \\n and a tab as \\t"
                    : Strings.abbreviate(message.replaceFirst("(?s)[(`].*|: enable.*", ""), 100);
        }
        return "unexpected " + Strings.abbreviate(unexpected.group(1), 40)
                + switch (unexpected.group(1)) {
                    case "<" -> "; for a page or a feed, write as: html or as: xml";
                    case "/", "#" -> "; JSON has no comments";
                    case "]", "}" -> "; remove a comma before it, or check the brackets";
                    case "'", "“" -> "; JSON's strings take straight double quotes";
                    default -> "";
                };
    }
}
