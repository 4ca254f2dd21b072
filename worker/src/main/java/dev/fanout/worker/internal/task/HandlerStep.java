package dev.fanout.worker.internal.task;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.CommitCallback;
import dev.fanout.api.GiveUpException;
import dev.fanout.api.Handler;
import dev.fanout.api.RetryAfterException;
import dev.fanout.api.Task;
import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.StepConditions;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.NameSuggester;
import dev.fanout.store.task.TaskCallback;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs a {@code java} step, and implements the {@link Task} that is passed to its handler. */
final class HandlerStep implements Task {

    private final StepSourceRunner.Invocation invocation;
    private final Attempt attempt;
    private final Function<Throwable, Failure> failureDescriber;

    HandlerStep(
            StepSourceRunner.Invocation invocation, Attempt attempt, Function<Throwable, Failure> failureDescriber) {
        this.invocation = invocation;
        this.attempt = attempt;
        this.failureDescriber = failureDescriber;
    }

    StepResult run(Handler handler, StepConditions conditions) {
        JsonNode handlerRows = toJson(invokeHandler(handler), handler);
        Expression rowsExpression = invocation.step().rows();
        return StepResult.evaluateConditions(conditions, invocation.getVariables(), handlerRows, 1)
                .orElseGet(() -> new StepResult.Rows(
                        rowsExpression == null
                                ? Json.streamValues(handlerRows).toList()
                                : rowsExpression.evaluateAll(invocation.getVariables(), handlerRows),
                        invocation.getVariables(),
                        null));
    }

    private @Nullable List<?> invokeHandler(Handler handler) {
        try {
            return handler.handle(this);
        } catch (RetryAfterException e) {
            throw e;
        } catch (Exception | Error e) {
            throw new StepException(failureDescriber.apply(e));
        }
    }

    private static JsonNode toJson(@Nullable List<?> rows, Handler handler) {
        if (rows == null) {
            throw StepException.permanent(
                    ErrorCode.HANDLER,
                    "the handler " + handler.name() + " returned null; return List.of() for no rows");
        }
        try {
            return Json.toTree(rows);
        } catch (IllegalArgumentException e) {
            throw StepException.permanent(
                    ErrorCode.HANDLER,
                    "the rows of the handler " + handler.name() + " cannot be serialized to JSON: " + e.getMessage());
        }
    }

    @Override
    public long id() {
        return invocation.taskId();
    }

    @Override
    public int attempt() {
        return invocation.attemptNumber();
    }

    @Override
    public Instant scheduledTime() {
        return Instant.parse(requireNonNull(invocation.getVariables().get("run"))
                .path("time")
                .asText());
    }

    /** Returns a copy, because later steps read the same row. */
    @Override
    public JsonNode row(String step) {
        JsonNode row = invocation.getVariables().get(step);
        if (row == null) {
            throw new GiveUpException("no earlier step is named " + step
                    + NameSuggester.suggestOrList(step, invocation.steps().listAncestorNames(invocation.step())));
        }
        return row.deepCopy();
    }

    @Override
    public long runId() {
        return invocation.runId();
    }

    @Override
    public JsonNode params() {
        return Json.copyMembers(
                        requireNonNull(invocation.getVariables().get("run")).path("params"))
                .deepCopy();
    }

    @Override
    public Map<String, String> context() {
        JsonNode context = invocation.getVariables().get(TaskInputCodec.CONTEXT);
        return context == null
                ? Map.of()
                : context.properties().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                Map.Entry::getKey, member -> member.getValue().asText()));
    }

    @Override
    public void reportProgress(long done, long total) {
        attempt.setProgress(new TaskDetails.Progress(done, total));
    }

    @Override
    public boolean isCancelled() {
        return attempt.isCancelled();
    }

    @Override
    public void onCommit(CommitCallback callback) {
        attempt.addCallback(new TaskCallback(requireNonNull(callback), failureDescriber));
    }
}
