package dev.fanout.worker.internal.request;

import dev.fanout.worker.internal.deferral.Deferral;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request that is ready to send, with its secrets resolved.
 *
 * @param headers the headers that the job configures
 * @param mustBePublic true if the URL was derived from a public host's data, so private addresses are rejected
 * @param redirectCount the number of redirects followed so far
 */
public record PreparedRequest(
        String method,
        URI uri,
        List<NameValuePair> headers,
        @Nullable Body body,
        boolean mustBePublic,
        int redirectCount,
        CookieJar cookies)
        implements Deferral.ResumePoint {
    /** A header or a parameter. */
    public record NameValuePair(String name, String value) {}

    public record Body(String contentType, String text) {}

    public String getOrigin() {
        return Urls.getOrigin(uri);
    }

    /** Returns the rate limit key: the host, with its port unless that is the scheme's default. */
    public String getHost() {
        String origin = getOrigin();
        return origin.substring(origin.indexOf("//") + 2);
    }

    @Override
    public String toString() {
        return method + " " + uri;
    }
}
