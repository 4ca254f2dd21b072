package dev.fanout.worker.internal.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.url.PercentEncoding;
import dev.fanout.dsl.url.WebUrl;
import dev.fanout.internal.text.Strings;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.regex.Pattern;

/** URL utilities: encodes values exactly once, and parses complete URLs with browser semantics. */
public final class Urls {
    /**
     * Characters that browsers leave unencoded in a path or query but RFC 3986 disallows. Servers decode both forms
     * identically.
     */
    private static final Pattern NOT_IN_URI = Pattern.compile("[\\[\\]\\\\^`{|}]|%(?!\\p{XDigit}{2})");

    private static final Pattern HOST = Pattern.compile("[\\w.-]+|\\[.*]");

    private Urls() {}

    /** Encodes a value so that it stays one path segment or one parameter. */
    public static String encode(String value) {
        return PercentEncoding.encodeComponent(value);
    }

    /** Parses an absolute URL as a browser does. Percent-encoding is preserved, and the fragment is dropped. */
    public static URI parse(String url) {
        return toUri(WebUrl.parse(url.strip()).orElseThrow(() -> newInvalidUrlError(url)), url);
    }

    private static URI toUri(WebUrl url, String source) {
        if (!url.userInfo().isEmpty()) {
            throw StepException.permanent(
                    ErrorCode.REQUEST,
                    "a URL for " + url.host() + " contains a user name; send it in an Authorization header");
        }
        if (!HOST.matcher(url.host()).matches()) {
            throw newInvalidUrlError(source);
        }
        String target = url.path() + (url.query() == null ? "" : "?" + url.query());
        try {
            return new URI(
                    url.getOrigin() + NOT_IN_URI.matcher(target).replaceAll(character -> encode(character.group())));
        } catch (URISyntaxException e) {
            throw newInvalidUrlError(source);
        }
    }

    /** Resolves a link as a browser does. */
    public static URI resolve(URI base, String link) {
        return toUri(
                WebUrl.parse(base.toString())
                        .flatMap(url -> url.resolve(link, UTF_8))
                        .orElseThrow(() -> newInvalidUrlError(link)),
                link);
    }

    /** A parsed URL has no default port. */
    static String getOrigin(URI uri) {
        return uri.getScheme() + "://" + uri.getRawAuthority();
    }

    /** {@link URI#getHost} is null for a name with an underscore. */
    public static String getHostName(URI uri) {
        return uri.getRawAuthority().replaceFirst(":\\d+$", "").replaceAll("[\\[\\]]", "");
    }

    /** Returns the raw query parameters, each as {@code name=value}. */
    static List<String> listParameters(URI uri) {
        return uri.getRawQuery() == null || uri.getRawQuery().isEmpty()
                ? List.of()
                : List.of(uri.getRawQuery().split("&", -1));
    }

    static URI withParameters(URI uri, List<String> parameters) {
        return URI.create(uri.getScheme() + "://" + uri.getRawAuthority() + uri.getRawPath()
                + (parameters.isEmpty() ? "" : "?" + String.join("&", parameters)));
    }

    private static StepException newInvalidUrlError(String url) {
        return StepException.permanent(
                ErrorCode.REQUEST, "\"" + Strings.abbreviate(url, 300) + "\" is not an http or https URL");
    }
}
