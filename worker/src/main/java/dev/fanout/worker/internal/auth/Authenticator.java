package dev.fanout.worker.internal.auth;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.model.HttpAuth;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.http.Response;
import dev.fanout.worker.internal.request.CookieJar;
import dev.fanout.worker.internal.request.PreparedRequest;
import dev.fanout.worker.internal.request.RequestFactory;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One job's credentials on this worker. All threads share them, and one thread renews them. Thread-safe. */
public final class Authenticator {
    private static final Duration MAX_RENEWAL_MARGIN = Duration.ofSeconds(30);
    private static final Duration UNAVAILABLE_LOGIN_DELAY = Duration.ofSeconds(2);

    /** The time without a login after one that was rejected, or that did not help. */
    private static final Duration FUTILE_LOGIN_DELAY = Duration.ofSeconds(30);

    /** Fewer consecutive 401 responses can be of pages that the user may not read. */
    private static final int MAX_CONSECUTIVE_REJECTIONS = 20;

    /** The result of one login. */
    private static final class Session {
        final Credentials credentials;
        final long startNanos;
        volatile CookieJar cookies;

        Session(Credentials credentials, long startNanos) {
            this.credentials = credentials;
            this.startNanos = startNanos;
            this.cookies = credentials.cookies();
        }
    }

    private record LoginFailure(StepException exception, long failedAtNanos) {}

    private final LoginClient loginClient;
    private final RequestFactory requestFactory;
    private final NanoClock clock;
    private final ReentrantLock loginLock = new ReentrantLock();
    private final AtomicInteger consecutiveRejectionCount = new AtomicInteger();
    private final Cache<String, LoginFailure> loginFailuresByRun = createCache();

    /** The URLs whose repeat waits for a rate limit. Their next rejection must not cause another login. */
    private final Cache<URI, Boolean> deferredRepeats = createCache();

    private volatile @Nullable Session session;

    private volatile boolean wasAccepted;
    private volatile long lastFutileLoginNanos;

    public Authenticator(HttpAuth auth, RequestFactory requestFactory, HttpRequestExecutor executor, NanoClock clock) {
        this.loginClient = new LoginClient(auth, requestFactory, executor);
        this.requestFactory = requestFactory;
        this.clock = clock;
        this.lastFutileLoginNanos = clock.getNanos() - 2 * FUTILE_LOGIN_DELAY.toNanos();
    }

    /**
     * Sends {@code request} with credentials. If they have expired, it renews them and sends it once more. Throws a
     * {@link CredentialsRejectedException} if no request can succeed.
     *
     * @param resumeRequest the redirect at which an earlier call was deferred, or null
     * @param runKey differs for each run and each of its retries, which may log in again after a rejection
     */
    public Response sendRequest(
            PreparedRequest request,
            @Nullable PreparedRequest resumeRequest,
            String runKey,
            Function<PreparedRequest, Response> sender,
            BiConsumer<PreparedRequest, Runnable> onTimeout) {
        Session used = getSession(null, runKey, onTimeout);
        Response response = sender.apply(resumeRequest == null ? authenticate(request, used) : resumeRequest);
        boolean isRepeat = deferredRepeats.asMap().remove(request.uri()) != null;
        if (isRejection(response) && !isRepeat && mayRenew(used)) {
            response.close();
            used = getSession(used, runKey, onTimeout);
            response = repeatRequest(authenticate(request, used), sender);
            isRepeat = true;
        }
        if (isRejection(response)) {
            if (isRepeat && used.equals(session)) {
                lastFutileLoginNanos = clock.getNanos();
            }
            response.close();
            throw recordRejection(request, response, runKey);
        }
        recordAcceptance(used, response);
        return response;
    }

    private static <K, V> Cache<K, V> createCache() {
        return Caffeine.newBuilder().maximumSize(1_000).executor(Runnable::run).build();
    }

    private boolean mayRenew(Session rejected) {
        return loginClient.canRenew()
                && (!rejected.equals(session) || clock.hasElapsed(lastFutileLoginNanos, FUTILE_LOGIN_DELAY));
    }

    private Response repeatRequest(PreparedRequest request, Function<PreparedRequest, Response> sender) {
        try {
            return sender.apply(request);
        } catch (TaskDeferredException e) {
            deferredRepeats.put(request.uri(), true);
            throw e;
        }
    }

    private PreparedRequest authenticate(PreparedRequest request, Session current) {
        return requestFactory.addCredentials(request, current.credentials.authorization(), current.cookies);
    }

    private boolean isRejection(Response response) {
        return requestFactory.allowsCredentials(response.getRequest())
                && (response.getStatus() == 401 || loginClient.isLoginPage(response.getRequest()));
    }

    private void recordAcceptance(Session used, Response response) {
        if (response.getStatus() / 100 != 2 || !requestFactory.allowsCredentials(response.getRequest())) {
            return;
        }
        wasAccepted = true;
        consecutiveRejectionCount.set(0);
        if (!used.cookies.cookies().isEmpty()) {
            synchronized (used) {
                used.cookies = response.updateCookies(used.cookies);
            }
        }
    }

    private StepException recordRejection(PreparedRequest request, Response response, String runKey) {
        String reason = response.getStatus() == 401 ? "HTTP 401" : "a redirect to the login page";
        if (wasAccepted && consecutiveRejectionCount.incrementAndGet() < MAX_CONSECUTIVE_REJECTIONS) {
            return new StepException(
                    Failure.retryable(ErrorCode.HTTP_STATUS, reason).withRequest(request.toString()));
        }
        StepException exception = new CredentialsRejectedException(request.toString(), reason);
        loginFailuresByRun.put(runKey, new LoginFailure(exception, clock.getNanos()));
        session = null;
        consecutiveRejectionCount.set(0);
        return exception;
    }

    /** Returns a session other than {@code rejected}, after a login if necessary. */
    private Session getSession(
            @Nullable Session rejected, String runKey, BiConsumer<PreparedRequest, Runnable> onTimeout) {
        Optional<Session> current = findUsableSession(rejected);
        if (current.isPresent()) {
            return current.get();
        }
        try {
            loginLock.lockInterruptibly();
        } catch (InterruptedException e) {
            throw new CancellationException("interrupted while waiting for a login");
        }
        try {
            return findUsableSession(rejected).orElseGet(() -> logIn(runKey, onTimeout));
        } finally {
            loginLock.unlock();
        }
    }

    private Optional<Session> findUsableSession(@Nullable Session rejected) {
        return Optional.ofNullable(session).filter(current -> !current.equals(rejected) && !isAboutToExpire(current));
    }

    private boolean isAboutToExpire(Session current) {
        Duration lifetime = current.credentials.lifetime();
        return lifetime != null
                && clock.hasElapsed(
                        current.startNanos,
                        lifetime.minusNanos(Math.min(lifetime.toNanos() / 5, MAX_RENEWAL_MARGIN.toNanos())));
    }

    private Session logIn(String runKey, BiConsumer<PreparedRequest, Runnable> onTimeout) {
        LoginFailure failure = loginFailuresByRun.getIfPresent(runKey);
        if (failure != null
                && !clock.hasElapsed(
                        failure.failedAtNanos(),
                        failure.exception().isRetryable() ? UNAVAILABLE_LOGIN_DELAY : FUTILE_LOGIN_DELAY)) {
            throw failure.exception();
        }
        long startNanos = clock.getNanos();
        try {
            Session created = new Session(loginClient.obtainCredentials(onTimeout), startNanos);
            session = created;
            return created;
        } catch (StepException e) {
            loginFailuresByRun.put(runKey, new LoginFailure(e, clock.getNanos()));
            session = null;
            throw e;
        }
    }
}
