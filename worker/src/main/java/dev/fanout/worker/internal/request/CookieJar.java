package dev.fanout.worker.internal.request;

import java.net.URI;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hc.client5.http.cookie.BasicCookieStore;
import org.apache.hc.client5.http.cookie.Cookie;
import org.apache.hc.client5.http.cookie.CookieOrigin;
import org.apache.hc.client5.http.cookie.CookieSpec;
import org.apache.hc.client5.http.cookie.MalformedCookieException;
import org.apache.hc.client5.http.cookie.SetCookie;
import org.apache.hc.client5.http.impl.cookie.RFC6265CookieSpecFactory;
import org.apache.hc.client5.http.psl.PublicSuffixMatcherLoader;
import org.apache.hc.core5.http.message.BasicHeader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The cookies that responses have set: those of one chain of redirects, or of a login session. Immutable. */
public record CookieJar(List<Cookie> cookies) {
    public static final CookieJar NONE = new CookieJar(List.of());

    private static final Logger log = LoggerFactory.getLogger(CookieJar.class);

    /** Loaded for the first cookie, because it reads the public suffix list. */
    private static final class CookieSpecHolder {
        static final CookieSpec RFC_6265 =
                new RFC6265CookieSpecFactory(PublicSuffixMatcherLoader.getDefault()).create(null);
    }

    /** Returns these cookies, with those that a response from {@code uri} sets. */
    public CookieJar addCookies(URI uri, List<String> setCookieHeaders) {
        BasicCookieStore store = new BasicCookieStore();
        cookies.forEach(store::addCookie);
        for (String header : setCookieHeaders) {
            try {
                for (Cookie cookie :
                        CookieSpecHolder.RFC_6265.parse(new BasicHeader("Set-Cookie", header), toOrigin(uri))) {
                    CookieSpecHolder.RFC_6265.validate(cookie, toOrigin(uri));
                    // The library strips quotes from a value, and a browser sends them back.
                    ((SetCookie) cookie)
                            .setValue(header.replaceFirst("(?s)^[^=]*=([^;]*).*", "$1")
                                    .strip());
                    store.addCookie(cookie);
                }
            } catch (MalformedCookieException e) {
                log.debug("Ignoring an invalid cookie from {}", Urls.getOrigin(uri));
            }
        }
        return new CookieJar(store.getCookies());
    }

    /** Returns {@code headers} with the cookies for {@code uri}, which replace configured ones of the same name. */
    public List<PreparedRequest.NameValuePair> addToHeaders(URI uri, List<PreparedRequest.NameValuePair> headers) {
        List<Cookie> matching = cookies.isEmpty()
                ? cookies
                : cookies.stream()
                        .filter(cookie -> CookieSpecHolder.RFC_6265.match(cookie, toOrigin(uri)))
                        .toList();
        if (matching.isEmpty()) {
            return headers;
        }
        Predicate<PreparedRequest.NameValuePair> isCookie =
                header -> header.name().equalsIgnoreCase("Cookie");
        Stream<String> configured = headers.stream()
                .filter(isCookie)
                .flatMap(header -> Stream.of(header.value().split(";\\s*", -1)))
                .filter(pair -> matching.stream().noneMatch(cookie -> pair.startsWith(cookie.getName() + "=")));
        String value = Stream.concat(
                        configured, matching.stream().map(cookie -> cookie.getName() + "=" + cookie.getValue()))
                .collect(Collectors.joining("; "));
        return Stream.concat(
                        headers.stream().filter(isCookie.negate()),
                        Stream.of(new PreparedRequest.NameValuePair("Cookie", value)))
                .toList();
    }

    /** Cookies do not distinguish ports. */
    private static CookieOrigin toOrigin(URI uri) {
        return new CookieOrigin(
                Urls.getHostName(uri), 0, uri.getRawPath(), uri.getScheme().equals("https"));
    }
}
