package dev.fanout.worker.internal.http;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.worker.internal.ratelimit.RateLimiter;
import dev.fanout.worker.internal.ratelimit.SlotRequest;
import dev.fanout.worker.internal.request.JobLimits;
import dev.fanout.worker.internal.request.PreparedRequest;
import dev.fanout.worker.internal.request.RequestFactory;
import dev.fanout.worker.internal.request.Urls;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.hc.client5.http.ConnectTimeoutException;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.core5.http.ConnectionClosedException;
import org.apache.hc.core5.http.TruncatedChunkException;
import org.apache.hc.core5.io.CloseMode;
import org.jspecify.annotations.Nullable;

/** Sends requests, and follows their redirects. Thread-safe. */
public final class HttpRequestExecutor implements AutoCloseable {
    private static final Set<Integer> REDIRECT_STATUSES = Set.of(301, 302, 303, 307, 308);

    private final ProxySettings proxies;
    private final RateLimiter rateLimiter;
    private final int threadCount;
    private final int maxBodyBytes;
    private final PrivateAddressFilter.Resolver resolver;
    private final PrivateAddressFilter addressFilter;

    /**
     * Keyed by whether the client is restricted to public addresses. The connection pools are separate, so a
     * restricted request never reuses an unrestricted connection.
     */
    private final Map<Boolean, CloseableHttpClient> clients = new ConcurrentHashMap<>();

    public HttpRequestExecutor(
            Map<String, String> environment,
            RateLimiter rateLimiter,
            int threadCount,
            int maxBodyBytes,
            PrivateAddressFilter.Resolver resolver) {
        this.proxies = new ProxySettings(environment);
        this.rateLimiter = rateLimiter;
        this.threadCount = threadCount;
        this.maxBodyBytes = maxBodyBytes;
        this.resolver = resolver;
        this.addressFilter = new PrivateAddressFilter(resolver);
    }

    /**
     * Returns the final response after redirects, regardless of its status.
     *
     * @param onTimeout receives each request, and the action that cancels it
     */
    public Response execute(
            PreparedRequest initialRequest,
            RequestFactory requestFactory,
            BiConsumer<PreparedRequest, Runnable> onTimeout,
            @Nullable RequestTrace trace) {
        return followRedirects(initialRequest, requestFactory, rateLimiter, onTimeout, trace);
    }

    /** As {@link #execute}, but never waits for a rate limit. A login could not resume after such a wait. */
    public Response executeImmediately(
            PreparedRequest request, RequestFactory requestFactory, BiConsumer<PreparedRequest, Runnable> onTimeout) {
        return followRedirects(request, requestFactory, RateLimiter.UNLIMITED, onTimeout, null);
    }

    private Response followRedirects(
            PreparedRequest initialRequest,
            RequestFactory requestFactory,
            RateLimiter limiter,
            BiConsumer<PreparedRequest, Runnable> onTimeout,
            @Nullable RequestTrace trace) {
        PreparedRequest nextRequest = initialRequest;
        while (true) {
            PreparedRequest request = nextRequest;
            long startNanos = System.nanoTime();
            if (trace != null) {
                trace.onRequest(request);
            }
            Response response = sendRequest(request, requestFactory.getLimits(), limiter, onTimeout);
            if (trace != null) {
                trace.onResponse(response, Duration.ofNanos(System.nanoTime() - startNanos));
            }

            Optional<String> location = response.findHeader("location");
            if (!REDIRECT_STATUSES.contains(response.getStatus()) || location.isEmpty()) {
                return response;
            }
            response.close();
            nextRequest = requestFactory.buildRedirect(
                    request,
                    response.getStatus(),
                    location.get(),
                    response.getSetCookieHeaders(),
                    () -> hasPublicHost(request));
        }
    }

    /** Blocks a request's host for every worker. */
    public void blockHost(PreparedRequest request, Duration duration) {
        rateLimiter.blockHost(request, duration);
    }

    public int getMaxBodyBytes() {
        return maxBodyBytes;
    }

    public boolean hasPublicHost(PreparedRequest request) {
        return addressFilter.isPublic(Urls.getHostName(request.uri()));
    }

    private Response sendRequest(
            PreparedRequest request,
            JobLimits job,
            RateLimiter limiter,
            BiConsumer<PreparedRequest, Runnable> onTimeout) {
        SlotRequest slotRequest = SlotRequest.forHost(request, job);
        limiter.checkAvailability(slotRequest);
        if (request.mustBePublic()) {
            addressFilter.rejectPrivateHost(Urls.getHostName(request.uri()));
        }
        // Each failure closes one stale connection, and the pool has at most one connection per thread and route.
        for (int staleConnectionCount = 0; ; staleConnectionCount++) {
            Exchange exchange = new Exchange(request, () -> limiter.acquireSlot(slotRequest));
            onTimeout.accept(request, exchange::cancel);
            try {
                return exchange.send(getClient(request.mustBePublic()), maxBodyBytes);
            } catch (IOException e) {
                if (staleConnectionCount >= threadCount || !exchange.isStaleConnectionFailure(e)) {
                    throw new StepException(Failure.retryable(classifyFailure(e), describeFailure(e))
                            .withRequest(request.toString()));
                }
            }
        }
    }

    private CloseableHttpClient getClient(boolean mustBePublic) {
        return clients.computeIfAbsent(
                mustBePublic,
                isPublicOnly -> HttpClientFactory.create(
                        threadCount,
                        proxies,
                        host -> isPublicOnly && !proxies.isProxy(host)
                                ? addressFilter.resolvePublicAddresses(host)
                                : resolver.resolve(host),
                        Exchange::acquireSlotAndProceed));
    }

    private static ErrorCode classifyFailure(IOException failure) {
        return failure instanceof UnknownHostException
                        || failure instanceof ConnectException
                        || failure instanceof ConnectTimeoutException
                ? ErrorCode.UNAVAILABLE
                : ErrorCode.NETWORK;
    }

    private static String describeFailure(IOException failure) {
        if (failure instanceof UnknownHostException) {
            return "unknown host";
        }
        if (failure instanceof ConnectionClosedException
                || failure instanceof TruncatedChunkException
                || failure instanceof EOFException) {
            return "the response was truncated";
        }
        if (failure instanceof SSLPeerUnverifiedException || failure.getCause() instanceof CertificateException) {
            return "the server's certificate was rejected: " + failure.getMessage();
        }
        if (failure instanceof ConnectException) {
            return "cannot connect: " + String.valueOf(failure.getMessage()).replaceFirst(".* failed: ", "");
        }
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    @Override
    public void close() {
        clients.values().forEach(client -> client.close(CloseMode.IMMEDIATE));
    }
}
