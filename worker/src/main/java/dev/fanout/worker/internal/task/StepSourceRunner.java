package dev.fanout.worker.internal.task;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.Handler;
import dev.fanout.api.RetryAfterException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.http.RequestTrace;
import dev.fanout.worker.internal.request.PreparedRequest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs the source of a task step: a request or a handler. Thread-safe. */
public final class StepSourceRunner {
    /** A step to run, with the input and identity of its task. */
    public record Invocation(
            JobDefinition job,
            StepSequence steps,
            Step step,
            TaskInput input,
            long runId,
            long retryGeneration,
            long taskId,
            int attemptNumber) {
        Variables getVariables() {
            return input.variables();
        }
    }

    private final Map<String, Handler> handlers;
    private final RequestStep requestStep;
    private final HandlerFailureReporter failureReporter = new HandlerFailureReporter(NanoClock.SYSTEM);

    public StepSourceRunner(
            Map<String, Handler> handlers, HttpRequestExecutor executor, Map<String, String> environment) {
        this.handlers = handlers;
        this.requestStep = new RequestStep(executor, environment);
    }

    public boolean canRun(Step step) {
        return !(step.source() instanceof StepSource.Java java) || handlers.containsKey(java.handler());
    }

    /**
     * Throws {@link StepException} or {@link RetryAfterException} on failure, and {@link TaskDeferredException} to
     * defer the task. Messages may contain secrets until they are passed through {@link #maskSecrets}.
     *
     * @param resumePoint the point at which the task was deferred, or null
     * @param trace observes each request and response
     */
    public StepResult run(
            Invocation invocation,
            Attempt attempt,
            Deferral.@Nullable ResumePoint resumePoint,
            @Nullable RequestTrace trace) {
        if (invocation.step().source() instanceof StepSource.Request request) {
            return requestStep.run(invocation, request, attempt, (PreparedRequest) resumePoint, trace);
        }
        StepSource.Java java = (StepSource.Java) invocation.step().source();
        Handler handler = requireNonNull(handlers.get(java.handler()));
        return new HandlerStep(
                        invocation,
                        attempt,
                        exception -> failureReporter.reportFailure(
                                invocation,
                                handler,
                                exception,
                                attempt.isCancelled(),
                                text -> maskSecrets(invocation.job(), text)))
                .run(handler, java.conditions());
    }

    /** Masks {@code value} in the later messages of {@code job}. */
    public void addCredential(JobDefinition job, String value) {
        requestStep.getRequestFactory(job).getRedactor().addCredential(value);
    }

    public String maskSecrets(JobDefinition job, String text) {
        return requestStep.getRequestFactory(job).getRedactor().maskSecrets(text);
    }
}
