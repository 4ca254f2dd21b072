package dev.fanout.dsl.url;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.internal.text.Strings;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An http or https URL, parsed and serialized by the WHATWG URL standard, as a browser does it.
 *
 * @param userInfo the text before {@code @}, or empty
 * @param port -1 for the scheme's default
 */
public record WebUrl(
        String scheme,
        String userInfo,
        String host,
        int port,
        String path,
        @Nullable String query,
        @Nullable String fragment) {

    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]*+):");
    private static final Pattern AUTHORITY =
            Pattern.compile("/*+(?:([^/]*)@)?(\\[[^]/]*+]|[^/:@]++)(?::0*(\\d{0,5}))?(?=/|\\z)");

    /** Parses an absolute URL. Returns nothing if it is invalid or has another scheme. */
    public static Optional<WebUrl> parse(String url) {
        return parse(url, null, UTF_8);
    }

    /**
     * Resolves {@code link} against this URL.
     *
     * @param queryCharset the encoding of the document that holds the link
     */
    public Optional<WebUrl> resolve(String link, Charset queryCharset) {
        return parse(link, this, queryCharset);
    }

    private static Optional<WebUrl> parse(String link, @Nullable WebUrl base, Charset queryCharset) {
        String rest = link.trim().replace("\t", "").replace("\n", "").replace("\r", "");
        Matcher prefix = SCHEME.matcher(rest);
        String scheme = base == null ? "" : base.scheme;
        if (prefix.lookingAt()) {
            scheme = prefix.group(1).toLowerCase(Locale.ROOT);
            rest = rest.substring(prefix.end());
        }
        if (!scheme.equals("http") && !scheme.equals("https")) {
            return Optional.empty();
        }
        int hash = rest.indexOf('#');
        String fragment = hash < 0 ? null : encode(rest.substring(hash + 1), " \"<>`");
        rest = hash < 0 ? rest : rest.substring(0, hash);
        int questionMark = rest.indexOf('?');
        String query = questionMark < 0 ? null : encodeQuery(rest.substring(questionMark + 1), queryCharset);
        String location = (questionMark < 0 ? rest : rest.substring(0, questionMark)).replace('\\', '/');
        if (base == null || !scheme.equals(base.scheme) || location.startsWith("//")) {
            return parseAuthority(scheme, location, query, fragment);
        }
        if (location.isEmpty()) {
            return Optional.of(base.withPath(base.path, query == null ? base.query : query, fragment));
        }
        String directory = location.startsWith("/") ? "" : base.path.substring(0, base.path.lastIndexOf('/') + 1);
        return Optional.of(base.withPath(normalizePath(directory + location), query, fragment));
    }

    private static Optional<WebUrl> parseAuthority(
            String scheme, String location, @Nullable String query, @Nullable String fragment) {
        Matcher authority = AUTHORITY.matcher(location);
        if (!authority.lookingAt()) {
            return Optional.empty();
        }
        int defaultPort = scheme.equals("https") ? 443 : 80;
        boolean hasPort = authority.group(3) != null && location.charAt(authority.end() - 1) != ':';
        int port = hasPort ? Integer.parseInt("0" + authority.group(3)) : defaultPort;
        return HostParser.parse(authority.group(2))
                .filter(host -> port <= 65_535)
                .map(host -> new WebUrl(
                        scheme,
                        Objects.requireNonNullElse(authority.group(1), ""),
                        host,
                        port == defaultPort ? -1 : port,
                        normalizePath(location.substring(authority.end())),
                        query,
                        fragment));
    }

    private WebUrl withPath(String newPath, @Nullable String newQuery, @Nullable String newFragment) {
        return new WebUrl(scheme, userInfo, host, port, newPath, newQuery, newFragment);
    }

    /** Resolves dot segments, also where a dot is written %2e. Empty segments stay. */
    private static String normalizePath(String path) {
        String encoded = encode(path.isEmpty() ? "/" : path, " \"<>^`{}");
        if (!encoded.contains("/.") && !encoded.contains("/%2")) {
            return encoded;
        }
        Deque<String> segments = new ArrayDeque<>();
        boolean endsInDots = false;
        for (String segment : encoded.substring(1).split("/", -1)) {
            String dots = segment.replace("%2e", ".").replace("%2E", ".");
            endsInDots = dots.equals(".") || dots.equals("..");
            if (!endsInDots) {
                segments.addLast(segment);
            } else if (dots.equals("..")) {
                segments.pollLast();
            }
        }
        if (endsInDots) {
            segments.addLast("");
        }
        return "/" + String.join("/", segments);
    }

    /** A character that {@code charset} lacks is sent as an HTML character reference. */
    private static String encodeQuery(String query, Charset charset) {
        String encodedCharacters = " \"<>'";
        if (charset.name().startsWith("UTF-")) {
            return encode(query, encodedCharacters);
        }
        CharsetEncoder encoder = charset.newEncoder();
        String representable = query.codePoints()
                .mapToObj(Character::toString)
                .map(character ->
                        encoder.canEncode(character) ? character : "%26%23" + character.codePointAt(0) + "%3B")
                .collect(Collectors.joining());
        return PercentEncoding.encode(representable.getBytes(charset), value -> encodedCharacters.indexOf(value) >= 0);
    }

    private static String encode(String text, String encodedCharacters) {
        return PercentEncoding.encode(
                Strings.sanitizeForPostgres(text.replace("\0", "%00")).getBytes(UTF_8),
                value -> encodedCharacters.indexOf(value) >= 0);
    }

    public String getOrigin() {
        return scheme + "://" + host + (port < 0 ? "" : ":" + port);
    }

    @Override
    public String toString() {
        return scheme + "://" + (userInfo.isEmpty() ? "" : userInfo + "@") + host + (port < 0 ? "" : ":" + port) + path
                + (query == null ? "" : "?" + query) + (fragment == null ? "" : "#" + fragment);
    }
}
