package dev.fanout.worker.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.dsl.error.LimitException;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.request.PreparedRequest;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.apache.hc.client5.http.classic.ExecChain;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.EndpointDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;

/** One HTTP request and response exchange. */
final class Exchange {
    private static final String CONTEXT_ATTRIBUTE = Exchange.class.getName();
    private static final int MAX_ERROR_BODY_BYTES = Response.MAX_RETAINED_BYTES;

    private final PreparedRequest preparedRequest;
    private final Supplier<Runnable> slotAcquirer;
    private final HttpUriRequestBase request;
    private final HttpClientContext context = HttpClientContext.create();
    private @Nullable Runnable releaseSlot;
    private boolean hasResponse;

    /** {@code slotAcquirer} acquires a rate limit slot for the host and returns the action that releases it. */
    Exchange(PreparedRequest preparedRequest, Supplier<Runnable> slotAcquirer) {
        this.preparedRequest = preparedRequest;
        this.slotAcquirer = slotAcquirer;
        request = new HttpUriRequestBase(preparedRequest.method(), preparedRequest.uri());
        preparedRequest
                .cookies()
                .addToHeaders(preparedRequest.uri(), preparedRequest.headers())
                .forEach(header -> request.addHeader(header.name(), header.value()));
        addHeaderIfAbsent("Accept", "*/*");
        addHeaderIfAbsent("Accept-Encoding", "gzip, deflate");
        if (preparedRequest.body() != null) {
            addHeaderIfAbsent("Content-Type", preparedRequest.body().contentType());
            request.setEntity(new ByteArrayEntity(preparedRequest.body().text().getBytes(UTF_8), null));
        }
        context.setAttribute(CONTEXT_ATTRIBUTE, this);
    }

    private void addHeaderIfAbsent(String header, String value) {
        if (!request.containsHeader(header)) {
            request.addHeader(header, value);
        }
    }

    /**
     * Acquires the rate limit slot only after the connection is established, so that connection setup time does not
     * distort the spacing of requests.
     */
    static ClassicHttpResponse acquireSlotAndProceed(ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
            throws IOException, HttpException {
        Exchange exchange = (Exchange) scope.clientContext.getAttribute(CONTEXT_ATTRIBUTE);
        if (exchange.releaseSlot == null) {
            try {
                exchange.releaseSlot = exchange.slotAcquirer.get();
            } catch (TaskDeferredException e) {
                scope.execRuntime.markConnectionReusable(null, TimeValue.ofSeconds(30));
                scope.execRuntime.releaseEndpoint();
                throw e;
            }
        }
        return chain.proceed(request, scope);
    }

    /** Cancels the request. Thread-safe. */
    void cancel() {
        request.cancel();
    }

    Response send(CloseableHttpClient client, int maxBodyBytes) throws IOException {
        try {
            ClassicHttpResponse response = client.executeOpen(null, request, context);
            hasResponse = true;
            // This releases the connection. Closing the response would read from it again, and fail after a cancel.
            SpooledBody body = readBody(response, maxBodyBytes);
            Map<String, String> headers = new LinkedHashMap<>();
            List<String> setCookieHeaders = new ArrayList<>(0);
            for (Header header : response.getHeaders()) {
                String name = header.getName().toLowerCase(Locale.ROOT);
                String value = HeaderCharset.decodeValue(name, header.getValue());
                headers.merge(name, value, (first, second) -> name.equals("location") ? first : first + ", " + second);
                if (name.equals("set-cookie")) {
                    setCookieHeaders.add(value);
                }
            }
            String contentEncoding = headers.get("content-encoding");
            return new Response(
                    preparedRequest,
                    response.getCode(),
                    headers,
                    setCookieHeaders,
                    contentEncoding == null
                            ? body
                            : decodeBody(body, contentEncoding, response.getCode(), maxBodyBytes));
        } finally {
            if (releaseSlot != null) {
                releaseSlot.run();
            }
        }
    }

    /** An error response's body is only used in the error message, so it is discarded if decoding fails. */
    private SpooledBody decodeBody(SpooledBody body, String contentEncoding, int status, int maxBodyBytes)
            throws IOException {
        boolean isSuccess = status / 100 == 2;
        try {
            SpooledBody decoded =
                    ContentDecoder.decode(body, contentEncoding, isSuccess ? maxBodyBytes + 1 : MAX_ERROR_BODY_BYTES);
            if (decoded.getSize() > maxBodyBytes) {
                decoded.close();
                throw newBodyLimitError(maxBodyBytes);
            }
            return decoded;
        } catch (IOException e) {
            if (isSuccess) {
                throw e;
            }
            return SpooledBody.EMPTY;
        }
    }

    private LimitException newBodyLimitError(int maxBodyBytes) {
        return new LimitException(preparedRequest + ": the body", maxBodyBytes >> 20, "MiB (--max-body-mib)");
    }

    private SpooledBody readBody(ClassicHttpResponse response, int maxBodyBytes) throws IOException {
        HttpEntity entity = response.getEntity();
        if (entity == null) {
            return SpooledBody.EMPTY;
        }
        boolean isSuccess = response.getCode() / 100 == 2;
        int limit = isSuccess ? maxBodyBytes : MAX_ERROR_BODY_BYTES;
        boolean isFullyRead = false;
        try {
            InputStream content = entity.getContent();
            if (isSuccess && entity.getContentLength() > limit) {
                throw newBodyLimitError(limit);
            }
            SpooledBody body = SpooledBody.read(content, limit + 1);
            isFullyRead = body.getSize() <= limit;
            if (isSuccess && !isFullyRead) {
                body.close();
                throw newBodyLimitError(limit);
            }
            if (isFullyRead) {
                content.close();
            }
            return body;
        } finally {
            if (!isFullyRead) {
                // close() would drain the remaining body in order to reuse the connection.
                cancel();
            }
        }
    }

    /** Returns true if {@code failure} only means that the server closed an idle keep-alive connection. */
    boolean isStaleConnectionFailure(IOException failure) {
        EndpointDetails connection = context.getEndpointDetails();
        return !hasResponse
                && !request.isCancelled()
                && connection != null
                && connection.getResponseCount() > 0
                && (failure instanceof NoHttpResponseException
                        || failure instanceof SocketException
                        || failure instanceof SSLException);
    }
}
