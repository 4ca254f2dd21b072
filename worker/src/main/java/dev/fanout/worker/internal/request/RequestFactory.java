package dev.fanout.worker.internal.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.HttpSettings;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import dev.fanout.internal.json.Json;
import java.net.URI;
import java.net.URLDecoder;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds one job's requests, and controls which headers and secrets each origin receives. Thread-safe. */
public final class RequestFactory {
    private static final int MAX_REDIRECTS = 10;
    private static final Pattern CONTROL_CHARACTER = Pattern.compile("[\\x00-\\x08\\x0A-\\x1F\\x7F]");

    private final JobLimits limits;
    private final HttpSettings settings;
    private final SecretRedactor redactor;
    private final OriginAllowlist allowlist;

    public RequestFactory(JobDefinition job, Map<String, String> environment) {
        limits = JobLimits.of(job);
        settings = job.http();
        redactor = new SecretRedactor(job.secrets(), environment);
        allowlist = new OriginAllowlist(job, redactor);
        if (settings.auth() != null) {
            redactor.enableCredentialMarkers();
        }
    }

    public SecretRedactor getRedactor() {
        return redactor;
    }

    public JobLimits getLimits() {
        return limits;
    }

    /**
     * Evaluates {@code $page} for the first page. If it is the request URL, it is rendered as a URL template, and its
     * secrets are redacted because jq expressions can read it.
     */
    public JsonNode evaluateFirstPage(StepSource.Request request, Variables input) {
        ValueTemplate first = requireNonNull(request.paging()).first();
        if (first.isOmitted(input)) {
            return NullNode.instance;
        }
        Optional<Template> template = request.findFirstPageUrl();
        if (template.isEmpty()) {
            return first.evaluate(input);
        }
        URI url = renderUrl(template.get(), input);
        return TextNode.valueOf(redactor.redactSecrets(url.toString(), Urls.getOrigin(url)));
    }

    private URI renderUrl(Template template, Variables input) {
        URI url = UrlTemplates.renderUrl(template, input, redactor);
        template.filterParts(Template.Secret.class)
                .forEach(secret -> resolveSecret(secret.name(), Urls.getOrigin(url)));
        return url;
    }

    private String resolveSecret(String secret, String origin) {
        if (!allowlist.contains(origin)) {
            throw StepException.permanent(
                    ErrorCode.REQUEST,
                    "${env." + secret + "} is not sent to " + origin
                            + ", which the job file does not name; add it to http.hosts");
        }
        return redactor.requireSecret(secret);
    }

    /** Builds a step's request. {@code seriesOrigin} is that of the first page, if this is a later one. */
    public PreparedRequest buildRequest(StepSource.Request request, Variables input, @Nullable String seriesOrigin) {
        URI url = redactor.restoreSecrets(renderUrl(request.url(), input));
        String origin = Urls.getOrigin(url);
        boolean isAllowlisted = allowlist.contains(origin);
        boolean isCrossOriginPage = seriesOrigin != null && !isSameOrUpgraded(seriesOrigin, origin);
        if (isCrossOriginPage && (request.json() != null || request.form() != null)) {
            throw StepException.permanent(
                    ErrorCode.REQUEST,
                    "the next page would send the request's body to " + origin
                            + ", another origin than the first page's");
        }
        List<PreparedRequest.NameValuePair> query = mergePairs(
                isAllowlisted ? renderPairs(settings.query(), input, origin) : List.of(),
                isCrossOriginPage ? List.of() : renderPairs(request.query(), input, origin),
                String::equals);
        List<PreparedRequest.NameValuePair> headers = mergePairs(
                renderPairs(
                        isAllowlisted ? settings.headers() : selectPublicHeaders(settings.headers()), input, origin),
                renderPairs(
                        isCrossOriginPage ? selectPublicHeaders(request.headers()) : request.headers(), input, origin),
                String::equalsIgnoreCase);
        redactor.addCredentials(headers);
        return new PreparedRequest(
                request.method(),
                withQuery(isAllowlisted || !isCrossOriginPage ? url : redactor.removeSecretParameters(url), query),
                headers.stream().map(RequestFactory::normalizeHeader).toList(),
                buildBody(request, input, origin),
                !isAllowlisted && input.get(TaskInputCodec.FROM_PUBLIC_HOST) != null,
                0,
                CookieJar.NONE);
    }

    /** Returns true if {@code request} goes to a declared origin, and so may carry the credentials of {@code http.auth}. */
    public boolean allowsCredentials(PreparedRequest request) {
        return allowlist.contains(request.getOrigin());
    }

    /**
     * Adds credentials as headers, which a redirect to another origin drops. The request's own Authorization header
     * takes precedence.
     */
    public PreparedRequest addCredentials(PreparedRequest request, @Nullable String authorization, CookieJar cookies) {
        List<PreparedRequest.NameValuePair> headers = cookies.addToHeaders(
                request.uri(),
                mergePairs(
                        authorization == null
                                ? List.of()
                                : List.of(normalizeHeader(
                                        new PreparedRequest.NameValuePair("Authorization", authorization))),
                        request.headers(),
                        String::equalsIgnoreCase));
        redactor.addCredentials(headers);
        return new PreparedRequest(
                request.method(),
                request.uri(),
                headers,
                request.body(),
                request.mustBePublic(),
                request.redirectCount(),
                request.cookies());
    }

    /** Renders a template that has secrets but no variable. */
    public String renderSecrets(Template template) {
        return template.render(Variables.ofZone(ZoneOffset.UTC), redactor::requireSecret);
    }

    /** Returns the headers that any origin may receive, excluding those that contain a secret. */
    private static ValueTemplate.Members selectPublicHeaders(ValueTemplate.Members headers) {
        Map<String, ValueTemplate> selected = new LinkedHashMap<>(headers.members());
        selected.entrySet()
                .removeIf(header -> !HttpSettings.isPublicHeader(header.getKey())
                        || header.getValue()
                                .listTemplates()
                                .anyMatch(text -> text.filterParts(Template.Secret.class)
                                        .findAny()
                                        .isPresent()));
        return new ValueTemplate.Members(selected);
    }

    /** Builds the request for a redirect. A different origin receives only the public headers, and no secret. */
    public PreparedRequest buildRedirect(
            PreparedRequest from,
            int status,
            String location,
            List<String> setCookieHeaders,
            BooleanSupplier isFromPublicHost) {
        if (from.redirectCount() == MAX_REDIRECTS) {
            throw new LimitException(from.toString(), MAX_REDIRECTS, "redirects");
        }
        URI target;
        try {
            target = Urls.resolve(from.uri(), location);
        } catch (StepException e) {
            throw e.withContext(from + ": the redirect cannot be followed");
        }
        String origin = Urls.getOrigin(target);
        boolean isSameOrigin = isSameOrUpgraded(from.getOrigin(), origin);
        boolean keepsMethod = status == 302 ? isSameResource(from.uri(), target) : status != 303;
        PreparedRequest.Body body = keepsMethod ? from.body() : null;
        if (!isSameOrigin && body != null) {
            throw StepException.permanent(
                    ErrorCode.REQUEST,
                    from + ": a redirect would send the request's body to " + origin
                            + "; use that URL in the job file instead");
        }
        return new PreparedRequest(
                keepsMethod ? from.method() : "GET",
                isSameOrigin ? target : redactor.removeSecretParameters(target),
                isSameOrigin
                        ? from.headers()
                        : from.headers().stream()
                                .filter(header -> HttpSettings.isPublicHeader(header.name())
                                        && redactor.maskSecrets(header.value()).equals(header.value()))
                                .toList(),
                body,
                !allowlist.contains(origin) && (from.mustBePublic() || isFromPublicHost.getAsBoolean()),
                from.redirectCount() + 1,
                from.cookies().addCookies(from.uri(), setCookieHeaders));
    }

    /** Returns true if two URLs differ, and only in their scheme or in a slash at the end of their path. */
    private static boolean isSameResource(URI from, URI to) {
        return !from.equals(to)
                && from.getRawAuthority().equals(to.getRawAuthority())
                && Objects.equals(from.getRawQuery(), to.getRawQuery())
                && from.getRawPath()
                        .replaceFirst("/$", "")
                        .equals(to.getRawPath().replaceFirst("/$", ""));
    }

    /** Returns true if the origins are equal, or differ only by an upgrade from http to https. */
    private static boolean isSameOrUpgraded(String from, String to) {
        return from.equals(to) || to.equals(from.replaceFirst("^http:", "https:"));
    }

    /** An array value produces one pair per element, all with the same name. */
    private List<PreparedRequest.NameValuePair> renderPairs(
            ValueTemplate.Members members, Variables input, String origin) {
        if (members.members().isEmpty()) {
            return List.of();
        }
        List<PreparedRequest.NameValuePair> pairs = new ArrayList<>();
        for (Map.Entry<String, JsonNode> member :
                members.evaluate(input, name -> resolveSecret(name, origin)).properties()) {
            JsonNode value = member.getValue();
            (value.isArray() ? Json.streamValues(value) : Stream.of(value))
                    .forEach(item -> pairs.add(new PreparedRequest.NameValuePair(
                            member.getKey(), redactor.restoreSecrets(Json.toText(item), origin))));
        }
        return pairs;
    }

    private static List<PreparedRequest.NameValuePair> mergePairs(
            List<PreparedRequest.NameValuePair> job,
            List<PreparedRequest.NameValuePair> step,
            BiPredicate<String, String> isSameName) {
        if (job.isEmpty()) {
            return step;
        }
        return Stream.concat(
                        job.stream()
                                .filter(pair -> step.stream()
                                        .noneMatch(stepPair -> isSameName.test(stepPair.name(), pair.name()))),
                        step.stream())
                .toList();
    }

    /** A parameter that the URL has already, as a next-page link does, is not added again. */
    private static URI withQuery(URI url, List<PreparedRequest.NameValuePair> query) {
        if (query.isEmpty()) {
            return url;
        }
        List<String> existingParameters = Urls.listParameters(url);
        Stream<String> added = query.stream()
                .filter(pair -> existingParameters.stream()
                        .noneMatch(
                                parameter -> URLDecoder.decode(parameter, UTF_8).startsWith(pair.name() + "=")))
                .map(RequestFactory::formatParameter);
        return Urls.withParameters(
                url, Stream.concat(existingParameters.stream(), added).toList());
    }

    private static String formatParameter(PreparedRequest.NameValuePair parameter) {
        return Urls.encode(parameter.name()) + "=" + Urls.encode(parameter.value());
    }

    private static PreparedRequest.NameValuePair normalizeHeader(PreparedRequest.NameValuePair header) {
        String value = header.value().strip();
        if (CONTROL_CHARACTER.matcher(value).find()) {
            throw StepException.permanent(
                    ErrorCode.REQUEST,
                    "the value of the header " + header.name() + " contains a line break or a control character");
        }
        return new PreparedRequest.NameValuePair(header.name(), value);
    }

    private PreparedRequest.@Nullable Body buildBody(StepSource.Request request, Variables input, String origin) {
        if (request.json() != null) {
            return new PreparedRequest.Body(
                    "application/json",
                    redactor.restoreSecrets(
                            Json.write(request.json().evaluate(input, name -> resolveSecret(name, origin))), origin));
        }
        if (request.form() != null) {
            String form = renderPairs(request.form(), input, origin).stream()
                    .map(RequestFactory::formatParameter)
                    .collect(Collectors.joining("&"));
            return new PreparedRequest.Body("application/x-www-form-urlencoded; charset=UTF-8", form);
        }
        return null;
    }
}
