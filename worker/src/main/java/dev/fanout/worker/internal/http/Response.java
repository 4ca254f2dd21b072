package dev.fanout.worker.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.dsl.content.Archives;
import dev.fanout.dsl.content.Charsets;
import dev.fanout.dsl.content.ContentReader;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.markup.HtmlElementNode;
import dev.fanout.internal.json.Json;
import dev.fanout.worker.internal.request.CookieJar;
import dev.fanout.worker.internal.request.PreparedRequest;
import dev.fanout.worker.internal.request.SecretRedactor;
import dev.fanout.worker.internal.request.Urls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A fully read HTTP response. For a non-2xx status, only a prefix of the body is retained. */
public final class Response implements AutoCloseable {
    private static final int BODY_PREFIX_BYTES = 4_096;

    /** The first 64 KiB, and a margin for masking. */
    static final int MAX_RETAINED_BYTES = (64 << 10) + BODY_PREFIX_BYTES;

    private static final Pattern CREDENTIAL_HEADER = Pattern.compile("cookie|authorization|token|secret|api-?key");
    private static final Pattern CONTENT_RANGE = Pattern.compile("bytes 0-(\\d{1,18})/(\\d{1,18})");

    private final PreparedRequest request;
    private final int status;
    private final Map<String, String> headers;
    private final List<String> setCookieHeaders;
    private final SpooledBody body;

    /** The names of {@code headers} are in lower case, and the values of one name are joined with commas. */
    Response(
            PreparedRequest request,
            int status,
            Map<String, String> headers,
            List<String> setCookieHeaders,
            SpooledBody body) {
        this.setCookieHeaders = setCookieHeaders;
        this.request = request;
        this.status = status;
        this.headers = headers;
        this.body = body;
    }

    /** Returns the request that produced this response: the last one, after redirects. */
    public PreparedRequest getRequest() {
        return request;
    }

    public int getStatus() {
        return status;
    }

    public int getBodySize() {
        return body.getSize();
    }

    Optional<String> findHeader(String name) {
        return Optional.ofNullable(headers.get(name));
    }

    /** Returns {@code cookies} with those that this response and its redirects have set. */
    public CookieJar updateCookies(CookieJar cookies) {
        return request.cookies().cookies().isEmpty() && setCookieHeaders.isEmpty()
                ? cookies
                : new CookieJar(Stream.concat(cookies.cookies().stream(), request.cookies().cookies().stream())
                                .toList())
                        .addCookies(request.uri(), setCookieHeaders);
    }

    List<String> getSetCookieHeaders() {
        return setCookieHeaders;
    }

    /** Returns the delay requested by Retry-After or by the reset time of an exhausted quota. */
    public Optional<Duration> findRetryDelay() {
        return findHeader("retry-after")
                .flatMap(value -> RetryAfterParser.parse(value, headers.get("date"), Instant.now()))
                .or(this::findQuotaReset);
    }

    /** Returns true if a 2xx response is incomplete: a 202 to a GET, or a partial 206 without a Range request. */
    public boolean isIncomplete() {
        if (status != 206) {
            return status == 202 && request.method().equals("GET");
        }
        Matcher range = CONTENT_RANGE.matcher(headers.getOrDefault("content-range", ""));
        return request.headers().stream().noneMatch(header -> header.name().equalsIgnoreCase("Range"))
                && !(range.matches() && Long.parseLong(range.group(1)) + 1 == Long.parseLong(range.group(2)));
    }

    /** Returns true for a 403 that is caused by an exhausted quota. */
    public boolean isQuotaRejection() {
        return status == 403 && findQuotaReset().isPresent();
    }

    private Optional<Duration> findQuotaReset() {
        return status == 403 || status == 429 ? RateLimitResetParser.parse(headers, Instant.now()) : Optional.empty();
    }

    /**
     * Parses the body in the format of {@code contentReader}.
     *
     * @param maxBodyBytes limits the content of a body that is an archive
     * @param heapReserver receives the size of the content before it is loaded, and may block
     */
    public JsonNode parseBody(
            ContentReader contentReader, SecretRedactor redactor, int maxBodyBytes, LongConsumer heapReserver) {
        try {
            heapReserver.accept(
                    Math.max(body.getSize(), Archives.measureUnpackedSize(body.openStream(), maxBodyBytes)));
            return contentReader.readBody(
                    redactor.redactEchoedSecrets(Archives.unpackBody(body.readAllBytes(), maxBodyBytes), request),
                    headers.getOrDefault("content-type", ""),
                    redactor.redactSecrets(request.uri().toString(), request.getOrigin()));
        } catch (ClosedByInterruptException e) {
            throw new CancellationException("interrupted while reading the body of " + request.getOrigin());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Resolves {@code link} from {@code body}, the result of {@link #parseBody}, to an absolute URL. An invalid link is
     * returned unchanged, so that only the task that requests it fails.
     */
    public String resolveLink(String link, JsonNode body) {
        Optional<String> documentLink =
                body instanceof HtmlElementNode page ? page.resolveLink(link) : Optional.empty();
        try {
            return Urls.resolve(request.uri(), documentLink.orElse(link)).toString();
        } catch (StepException e) {
            return link;
        }
    }

    /** Returns a prefix of the body for error messages, or an empty string for binary data. */
    public String getBodyPrefix() {
        return decodeBodyPrefix(BODY_PREFIX_BYTES);
    }

    /** Formats the request line, the status, the headers and the start of the body. {@code masker} masks secrets. */
    public String formatDiagnostics(UnaryOperator<String> masker) {
        String head = new TreeMap<>(headers)
                .entrySet().stream()
                        .map(header -> header.getKey() + ": "
                                + (CREDENTIAL_HEADER.matcher(header.getKey()).find() ? "(masked)" : header.getValue())
                                + "\n")
                        .collect(Collectors.joining());
        // The body is masked before truncation, so that no partial secret remains.
        String text = masker.apply(decodeBodyPrefix(MAX_RETAINED_BYTES));
        int length =
                body.getSize() < MAX_RETAINED_BYTES ? text.length() : Math.max(0, text.length() - BODY_PREFIX_BYTES);
        return masker.apply(request + "\n\nHTTP " + status + "\n" + head) + "\n" + text.substring(0, length);
    }

    private String decodeBodyPrefix(int maxBytes) {
        String text = new String(
                body.getPrefix(maxBytes),
                findCharsetLabel().flatMap(Charsets::forLabel).orElse(UTF_8));
        return text.chars().limit(200).filter(character -> character < '\t').count() > 2 ? "" : text;
    }

    /** Returns the value of {@code $response}. */
    public JsonNode toVariable(SecretRedactor redactor) {
        UnaryOperator<String> redact = text -> redactor.redactSecrets(text, request.getOrigin());
        ObjectNode variable = Json.createObject()
                .put("status", status)
                .put("url", redact.apply(request.uri().toString()));
        ObjectNode headersNode = variable.putObject("headers");
        headers.forEach((name, value) -> headersNode.put(name, redact.apply(value)));
        ObjectNode links = variable.putObject("links");
        LinkHeaderParser.parse(headers.getOrDefault("link", ""), request.uri())
                .forEach((relation, url) -> links.put(relation, redact.apply(url.toString())));
        return variable;
    }

    private Optional<String> findCharsetLabel() {
        return findHeader("content-type").flatMap(Charsets::findLabel);
    }

    @Override
    public void close() {
        body.close();
    }
}
