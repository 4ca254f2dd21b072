package dev.fanout.worker.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.HttpAuth;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import dev.fanout.internal.text.Strings;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.http.Response;
import dev.fanout.worker.internal.request.CookieJar;
import dev.fanout.worker.internal.request.PreparedRequest;
import dev.fanout.worker.internal.request.RequestFactory;
import dev.fanout.worker.internal.request.Urls;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Obtains the credentials of one job. It keeps no credentials itself. */
final class LoginClient {
    private final HttpAuth auth;
    private final RequestFactory requestFactory;
    private final HttpRequestExecutor executor;
    private final Variables variables = Variables.ofZone(ZoneOffset.UTC);

    /** OAuth2 servers take the client's secret in the form, in a header, or in both. */
    private volatile boolean sendsClientInHeader;

    LoginClient(HttpAuth auth, RequestFactory requestFactory, HttpRequestExecutor executor) {
        this.auth = auth;
        this.requestFactory = requestFactory;
        this.executor = executor;
    }

    boolean canRenew() {
        return !(auth instanceof HttpAuth.Basic);
    }

    /** Returns true if a request has been redirected to the login form, which is how most sites end a session. */
    boolean isLoginPage(PreparedRequest request) {
        if (request.redirectCount() == 0 || !(auth instanceof HttpAuth.Login login)) {
            return false;
        }
        PreparedRequest loginRequest = requestFactory.buildRequest(login.request(), variables, null);
        return request.getOrigin().equals(loginRequest.getOrigin())
                && request.uri().getRawPath().equals(loginRequest.uri().getRawPath());
    }

    /** Throws a {@link CredentialsRejectedException}, or a retryable {@link StepException} if the server is unavailable. */
    Credentials obtainCredentials(BiConsumer<PreparedRequest, Runnable> onTimeout) {
        if (auth instanceof HttpAuth.Basic basic) {
            return new Credentials(
                    formatBasic(
                            requestFactory.renderSecrets(basic.user()), requestFactory.renderSecrets(basic.password())),
                    CookieJar.NONE,
                    null);
        }
        if (auth instanceof HttpAuth.Login login) {
            return logIn(login, onTimeout);
        }
        HttpAuth.OAuth2 oauth2 = (HttpAuth.OAuth2) auth;
        try {
            return requestToken(oauth2, sendsClientInHeader, onTimeout);
        } catch (CredentialsRejectedException e) {
            if (oauth2.clientSecret() == null || sendsClientInHeader) {
                throw e;
            }
            Credentials credentials = requestToken(oauth2, true, onTimeout);
            sendsClientInHeader = true;
            return credentials;
        }
    }

    private static String formatBasic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    private Credentials requestToken(
            HttpAuth.OAuth2 oauth2, boolean usesHeader, BiConsumer<PreparedRequest, Runnable> onTimeout) {
        StepSource.Request source = oauth2.tokenRequest();
        Template secret = oauth2.clientSecret();
        Map<String, ValueTemplate> form =
                new LinkedHashMap<>(requireNonNull(source.form()).members());
        String authorization = null;
        if (usesHeader && secret != null) {
            authorization = formatBasic(
                    Urls.encode(requestFactory.renderSecrets(oauth2.clientId())),
                    Urls.encode(requestFactory.renderSecrets(secret)));
        } else {
            form.put("client_id", new ValueTemplate.Text(oauth2.clientId()));
            Optional.ofNullable(secret)
                    .ifPresent(template -> form.put("client_secret", new ValueTemplate.Text(template)));
        }
        PreparedRequest request = requestFactory.addCredentials(
                requestFactory.buildRequest(
                        source.withHeadersAndForm(source.headers(), new ValueTemplate.Members(form)), variables, null),
                authorization,
                CookieJar.NONE);
        try (Response response = sendLogin(request, onTimeout)) {
            JsonNode body = parseBody(source, response);
            return createBearer(
                    request, body.path("access_token"), CookieJar.NONE, body, "its response has no access_token");
        }
    }

    private Credentials logIn(HttpAuth.Login login, BiConsumer<PreparedRequest, Runnable> onTimeout) {
        PreparedRequest request = requestFactory.buildRequest(login.request(), variables, null);
        try (Response response = sendLogin(request, onTimeout)) {
            Expression expect = login.request().conditions().expect();
            JsonNode body =
                    expect == null && login.token() == null ? NullNode.instance : parseBody(login.request(), response);
            Variables scope = variables.with("response", response.toVariable(requestFactory.getRedactor()));
            if (expect != null && !expect.evaluateCondition(scope, body)) {
                throw new CredentialsRejectedException(request.toString(), "expect: `" + expect + "` is false");
            }
            CookieJar cookies = response.updateCookies(CookieJar.NONE);
            if (login.token() != null) {
                return createBearer(
                        request,
                        login.token().evaluateSingle(scope, body),
                        cookies,
                        body,
                        "token: `" + login.token() + "` is not text");
            }
            if (cookies.cookies().isEmpty()) {
                throw new CredentialsRejectedException(
                        request.toString(), "it set no cookie; if the response has a token, add token:");
            }
            return new Credentials(null, cookies, null);
        }
    }

    private Credentials createBearer(
            PreparedRequest request, JsonNode token, CookieJar cookies, JsonNode body, String errorIfMissing) {
        if (!token.isTextual() || token.asText().isBlank()) {
            throw new CredentialsRejectedException(request.toString(), errorIfMissing);
        }
        long seconds =
                Math.min(body.path("expires_in").asLong(), Duration.ofDays(365).toSeconds());
        return new Credentials(
                token.asText().contains(" ") ? token.asText() : "Bearer " + token.asText(),
                cookies,
                seconds > 0 ? Duration.ofSeconds(seconds) : null);
    }

    /** The parser's message can quote the body, which can contain a token. */
    private JsonNode parseBody(StepSource.Request source, Response response) {
        try {
            return response.parseBody(
                    source.reader(), requestFactory.getRedactor(), executor.getMaxBodyBytes(), bytes -> {});
        } catch (StepException e) {
            throw new StepException(Failure.retryable(ErrorCode.CONTENT, "the response to the login cannot be parsed")
                    .withRequest(response.getRequest().toString()));
        }
    }

    /** Returns a response that is not an error. A site may redirect a login to a page that does not exist. */
    private Response sendLogin(PreparedRequest request, BiConsumer<PreparedRequest, Runnable> onTimeout) {
        Response response = executor.executeImmediately(request, requestFactory, onTimeout);
        int status = response.getStatus();
        if (status < 400 || (status == 404 && response.getRequest().redirectCount() > 0)) {
            return response;
        }
        try (response) {
            if (ErrorCode.forStatus(status).mayBeOutage()) {
                throw new StepException(Failure.retryable(ErrorCode.UNAVAILABLE, "the login failed with HTTP " + status)
                        .withRequest(request.toString()));
            }
            String body = requestFactory
                    .getRedactor()
                    .maskSecrets(response.getBodyPrefix())
                    .strip();
            throw new CredentialsRejectedException(
                    request.toString(),
                    "HTTP " + status
                            + (body.startsWith("{") ? "; the body starts: " + Strings.abbreviate(body, 200) : ""));
        }
    }
}
