package dev.fanout.worker.internal.http;

import dev.fanout.dsl.error.StepException;
import dev.fanout.worker.internal.request.Urls;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses a Link header (RFC 8288). */
final class LinkHeaderParser {
    /** A target, a parameter with its quoted or bare value, or the comma that ends a link. */
    private static final Pattern TOKEN =
            Pattern.compile("<([^<>]*+)>|;\\s*+([\\w*-]++)\\s*+=\\s*+(?:\"((?:[^\"\\\\]++|\\\\.)*+)\"|([^;,\\s]*+))|,");

    private LinkHeaderParser() {}

    /** Returns the first link of each relation, resolved against {@code base}. */
    static Map<String, URI> parse(String header, URI base) {
        Map<String, URI> links = new LinkedHashMap<>();
        String target = null;
        for (Matcher token = TOKEN.matcher(header); token.find(); ) {
            if (token.group(2) == null) {
                target = token.group(1);
            } else if (target != null && token.group(2).equalsIgnoreCase("rel")) {
                addLink(links, Objects.requireNonNullElse(token.group(3), token.group(4)), target, base);
                target = null;
            }
        }
        return links;
    }

    private static void addLink(Map<String, URI> links, String relations, String target, URI base) {
        List<String> names = List.of(relations.strip().toLowerCase(Locale.ROOT).split("\\s+", -1));
        try {
            URI url = Urls.resolve(base, target);
            names.forEach(name -> links.putIfAbsent(name, url));
        } catch (StepException e) {
            // Other invalid links are ignored, but ignoring an invalid next link would end pagination silently.
            if (names.contains("next")) {
                throw e;
            }
        }
    }
}
