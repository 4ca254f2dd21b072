package dev.fanout.worker.internal.task;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.fanout.dsl.content.RecordList;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.HttpAuth;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepConditions;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.step.CsvHeaders;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.worker.internal.auth.Authenticator;
import dev.fanout.worker.internal.auth.CredentialsRejectedException;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.http.RequestTrace;
import dev.fanout.worker.internal.http.Response;
import dev.fanout.worker.internal.request.PreparedRequest;
import dev.fanout.worker.internal.request.RequestFactory;
import dev.fanout.worker.internal.request.SecretRedactor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a {@code get} or {@code post} step: sends the request and classifies the response. */
final class RequestStep {
    private static final int MAX_CACHED_JOBS = 200;
    private static final int BODY_EXCERPT_CHARS = 200;

    /**
     * A response with the values that its request was built from. {@code origin} is that of the request before any
     * redirect.
     */
    private record Fetch(
            Variables input, @Nullable Page page, String origin, Response response, Supplier<JsonNode> bodyParser) {}

    /** What a job's requests share. {@code authenticator} is null without {@code http.auth}. */
    private record JobClient(
            RequestFactory requestFactory, @Nullable Authenticator authenticator) {}

    private final HttpRequestExecutor executor;
    private final Map<String, String> environment;
    private final Cache<String, JobClient> clientsByDefinition = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED_JOBS)
            .executor(Runnable::run)
            .build();

    RequestStep(HttpRequestExecutor executor, Map<String, String> environment) {
        this.executor = executor;
        this.environment = environment;
    }

    RequestFactory getRequestFactory(JobDefinition job) {
        return getClient(job).requestFactory();
    }

    private JobClient getClient(JobDefinition job) {
        return clientsByDefinition.get(job.text(), unused -> {
            RequestFactory requestFactory = new RequestFactory(job, environment);
            HttpAuth auth = job.http().auth();
            return new JobClient(
                    requestFactory,
                    auth == null ? null : new Authenticator(auth, requestFactory, executor, NanoClock.SYSTEM));
        });
    }

    StepResult run(
            StepSourceRunner.Invocation invocation,
            StepSource.Request request,
            Attempt attempt,
            @Nullable PreparedRequest resumeRequest,
            @Nullable RequestTrace trace) {
        RequestFactory requestFactory = getRequestFactory(invocation.job());
        StepSource.Paging paging = request.paging();
        Page page = paging == null
                ? null
                : Page.of(
                        invocation.input(),
                        invocation.taskId(),
                        () -> requestFactory.evaluateFirstPage(request, invocation.getVariables()));
        Variables input = page == null
                ? invocation.getVariables()
                : invocation.getVariables().with("page", page.value());
        PreparedRequest initialRequest =
                requestFactory.buildRequest(request, input, page == null ? null : page.origin());
        attempt.enterCircuit(initialRequest.getHost());
        try (Response response = sendRequest(invocation, initialRequest, resumeRequest, attempt, trace)) {
            Supplier<JsonNode> bodyParser = () -> response.parseBody(
                    request.reader(), requestFactory.getRedactor(), executor.getMaxBodyBytes(), attempt::reserveHeap);
            return evaluateResponse(
                    invocation, request, new Fetch(input, page, initialRequest.getOrigin(), response, bodyParser));
        } catch (CredentialsRejectedException e) {
            // Aborting a queue's run would cancel unrelated tasks, so they wait for the circuit breaker instead.
            if (invocation.job().isQueue()) {
                throw StepException.retryable(ErrorCode.UNAVAILABLE, e.getReason());
            }
            return new StepResult.Abort(e.getFailure());
        }
    }

    private Response sendRequest(
            StepSourceRunner.Invocation invocation,
            PreparedRequest request,
            @Nullable PreparedRequest resumeRequest,
            Attempt attempt,
            @Nullable RequestTrace trace) {
        JobClient client = getClient(invocation.job());
        RequestFactory requestFactory = client.requestFactory();
        BiConsumer<PreparedRequest, Runnable> onTimeout = (sent, cancelAction) ->
                attempt.setRequest(() -> requestFactory.getRedactor().maskSecrets(sent.toString()), cancelAction);
        Function<PreparedRequest, Response> sender =
                prepared -> executor.execute(prepared, requestFactory, onTimeout, trace);
        return client.authenticator() == null || !requestFactory.allowsCredentials(request)
                ? sender.apply(resumeRequest == null ? request : resumeRequest)
                : client.authenticator()
                        .sendRequest(
                                request,
                                resumeRequest,
                                invocation.runId() + "/" + invocation.retryGeneration(),
                                sender,
                                onTimeout);
    }

    private StepResult evaluateResponse(
            StepSourceRunner.Invocation invocation, StepSource.Request request, Fetch fetch) {
        RequestFactory requestFactory = getRequestFactory(invocation.job());
        Response response = fetch.response();
        int status = response.getStatus();
        if (request.conditions().abort().statuses().contains(status)) {
            Failure failure =
                    Failure.permanent(ErrorCode.CONDITION, "abort: " + response.getRequest() + ": HTTP " + status);
            return new StepResult.Abort(failure.withDetail(formatBodyExcerpt(response, requestFactory))
                    .withDiagnostics(response.formatDiagnostics(requestFactory.getRedactor()::maskSecrets)));
        }
        if (request.conditions().skip().statuses().contains(status) && !response.isQuotaRejection()) {
            return new StepResult.Skip("skip: HTTP " + status, getPageNumber(fetch.page()));
        }
        // A POST that is redirected to a status page has been accepted, and is not sent again.
        boolean isIncomplete =
                response.isIncomplete() && (status != 202 || request.method().equals("GET"));
        if (status / 100 != 2
                || isIncomplete
                || request.conditions().retry().statuses().contains(status)) {
            throw classifyFailure(request, fetch, requestFactory);
        }
        try {
            return processResponse(invocation, request, fetch);
        } catch (StepException e) {
            throw e.isRetryable() ? new StepException(describeResponse(response, e.getFailure(), requestFactory)) : e;
        }
    }

    private static int getPageNumber(@Nullable Page page) {
        return page == null ? 1 : page.number();
    }

    /** An error response that requests a delay also blocks its host. */
    private StepException classifyFailure(StepSource.Request request, Fetch fetch, RequestFactory requestFactory) {
        Response response = fetch.response();
        int status = response.getStatus();
        String cause = "HTTP " + status + (status == 301 || status == 302 ? " without a Location" : "");
        Optional<Duration> delay = status / 100 == 3 ? Optional.empty() : response.findRetryDelay();
        if (delay.isPresent()) {
            if (status >= 400) {
                executor.blockHost(response.getRequest(), delay.get());
            }
            return new HttpRetryAfterException(
                    describeResponse(
                            response,
                            Failure.retryable(status >= 400 ? ErrorCode.UNAVAILABLE : ErrorCode.HTTP_STATUS, cause),
                            requestFactory),
                    delay.get());
        }
        boolean isRetryable = response.isIncomplete()
                || ErrorCode.forStatus(status).mayBeOutage()
                || request.conditions().retry().statuses().contains(status)
                || matchesRetryCondition(request, fetch, requestFactory.getRedactor());
        return new StepException(describeResponse(
                response, new Failure(ErrorCode.forStatus(status), isRetryable, cause, null, ""), requestFactory));
    }

    /** The body of an error response is null if it cannot be parsed. A condition that throws counts as false. */
    private boolean matchesRetryCondition(StepSource.Request request, Fetch fetch, SecretRedactor redactor) {
        StepConditions.Trigger retry = request.conditions().retry();
        if (retry.conditions().isEmpty()) {
            return false;
        }
        JsonNode body;
        try {
            body = fetch.bodyParser().get();
        } catch (StepException e) {
            body = NullNode.instance;
        }
        try {
            return retry.findFirstTrueCondition(
                            fetch.input().with("response", fetch.response().toVariable(redactor)), body)
                    .isPresent();
        } catch (StepException e) {
            return false;
        }
    }

    private StepResult processResponse(
            StepSourceRunner.Invocation invocation, StepSource.Request request, Fetch fetch) {
        Response response = fetch.response();
        Variables input = fetch.input();
        Page page = fetch.page();
        Step step = invocation.step();
        SecretRedactor redactor = getRequestFactory(invocation.job()).getRedactor();
        boolean hasDownstreamWork =
                page != null || !invocation.steps().listChildSteps(step).isEmpty();
        if (!hasDownstreamWork && step.save() == null && !request.conditions().readsBody()) {
            // The body is unused, so it is not parsed: a webhook may respond with plain text such as "ok".
            return new StepResult.Rows(List.of(), input, null);
        }
        boolean isEmpty = response.getStatus() == 204 || response.getStatus() == 205;
        JsonNode body = isEmpty ? NullNode.instance : fetch.bodyParser().get();
        Variables withResponse =
                step.variables().contains("response") ? input.with("response", response.toVariable(redactor)) : input;
        Variables variables = hasDownstreamWork && executor.hasPublicHost(response.getRequest())
                ? withResponse.with(TaskInputCodec.FROM_PUBLIC_HOST, BooleanNode.TRUE)
                : withResponse;
        // Where an empty response would remove rows, the job must be able to reject it.
        Optional<StepResult> conditionResult = isEmpty && !invocation.steps().hasRemoval()
                ? Optional.empty()
                : StepResult.evaluateConditions(request.conditions(), variables, body, getPageNumber(page));
        return conditionResult.orElseGet(() -> {
            List<JsonNode> rows = isEmpty ? List.of() : extractRows(step, variables, body);
            StepSource.Paging paging = request.paging();
            Page completedPage = page == null || paging == null
                    ? null
                    : page.withNextValue(
                            fetch.origin(),
                            redactor.redactSecrets(
                                    resolveNextPage(
                                            request,
                                            response,
                                            body,
                                            paging.next().evaluateSingle(variables, body)),
                                    response.getRequest().getOrigin()),
                            paging.maxPages());
            return new StepResult.Rows(rows, variables, completedPage);
        });
    }

    /** Where {@code $page} is the URL, the next page may be a relative link. */
    private static JsonNode resolveNextPage(
            StepSource.Request request, Response response, JsonNode body, JsonNode next) {
        return request.url().startsWithPage()
                        && next.isTextual()
                        && !next.asText().isEmpty()
                ? TextNode.valueOf(response.resolveLink(next.asText(), body))
                : next;
    }

    private static List<JsonNode> extractRows(Step step, Variables variables, JsonNode body) {
        if (body instanceof RecordList records && records.isEmpty()) {
            records.getBlankRow().ifPresent(header -> CsvHeaders.requireColumns(step, variables, header));
        }
        if (step.rows() != null) {
            return step.rows().evaluateAll(variables, body);
        }
        return body instanceof RecordList ? Json.streamValues(body).toList() : List.of(body);
    }

    private static Failure describeResponse(Response response, Failure failure, RequestFactory requestFactory) {
        return failure.withRequest(response.getRequest().toString())
                .withDetail(formatBodyExcerpt(response, requestFactory))
                .withDiagnostics(response.formatDiagnostics(requestFactory.getRedactor()::maskSecrets));
    }

    /** The body is masked before truncation, so that no partial secret remains. */
    private static String formatBodyExcerpt(Response response, RequestFactory requestFactory) {
        String body = Strings.abbreviate(
                requestFactory.getRedactor().maskSecrets(response.getBodyPrefix()), BODY_EXCERPT_CHARS);
        return body.isEmpty() ? "" : "; the body starts: " + body;
    }
}
