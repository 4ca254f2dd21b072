package dev.fanout.worker.internal.task;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.RetryAfterException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.step.StepEvaluator;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.json.Json;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.ratelimit.CircuitBreaker;
import dev.fanout.worker.internal.ratelimit.RateLimiter;
import dev.fanout.worker.internal.ratelimit.SlotRequest;
import dev.fanout.worker.internal.retry.RetryPolicy;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Executes one attempt of a task, from its input to its outcome. Runs on the task pool's threads. */
public final class TaskRunner {
    private static final Logger log = LoggerFactory.getLogger(TaskRunner.class);
    private static final Duration DEFERRAL_DELAY = Duration.ofSeconds(1);

    private final StepSourceRunner stepRunner;
    private final RateLimiter rateLimiter;
    private final CircuitBreaker circuitBreaker;
    private final Function<PendingTask, String> inputLoader;

    /** {@code inputLoader} reads an input that was too large to load with its task. */
    public TaskRunner(
            StepSourceRunner stepRunner,
            RateLimiter rateLimiter,
            CircuitBreaker circuitBreaker,
            Function<PendingTask, String> inputLoader) {
        this.circuitBreaker = circuitBreaker;
        this.rateLimiter = rateLimiter;
        this.stepRunner = stepRunner;
        this.inputLoader = inputLoader;
    }

    /** Converts every failure to an outcome. Only {@link TaskDeferredException} propagates; it consumes no attempt. */
    public Outcome run(PendingTask task, Attempt attempt, Deferral.@Nullable ResumePoint resumePoint) {
        Step step = task.run().steps().findStep(task.step());
        if (step == null) {
            return Outcome.dead(task, Failure.permanent(ErrorCode.DEFINITION, "the job has no step " + task.step()), 0);
        }
        if (!stepRunner.canRun(step)) {
            return Outcome.awaitingHandler(task);
        }
        try {
            return executeWithinLimits(task, step, attempt, resumePoint);
        } catch (TaskDeferredException e) {
            throw e;
        } catch (RuntimeException | Error e) {
            if (ErrorCategory.classify(e).isTransient()) {
                throw new TaskDeferredException(
                        new Deferral(new DeferralReason.DatabaseOutage(), DEFERRAL_DELAY, resumePoint));
            }
            return decideFailureOutcome(task, attempt, e);
        }
    }

    /** Passes the outcome of an attempt to its circuit breaker, and returns the outcome to store. It does no I/O. */
    public Outcome reviewOutcome(Attempt attempt, Outcome outcome) {
        CircuitBreaker.Admission admission = attempt.getAdmission();
        return admission == null ? outcome : circuitBreaker.recordOutcome(admission, outcome);
    }

    private Outcome executeWithinLimits(
            PendingTask task, Step step, Attempt attempt, Deferral.@Nullable ResumePoint resumePoint) {
        RunContext run = task.run();
        if (!run.job().maxDowntime().isZero()) {
            attempt.setCircuitGate(resource -> circuitBreaker.admitAttempt(resource, run, resumePoint != null));
        }
        boolean isJavaStep = step.source() instanceof StepSource.Java;
        if (!isJavaStep && !step.limits().hasRateOrConcurrencyLimit()) {
            return executeAttempt(task, step, attempt, resumePoint);
        }
        SlotRequest slotRequest = SlotRequest.forStep(run.job(), step, resumePoint);
        if (isJavaStep) {
            attempt.enterCircuit(slotRequest.share().resource());
        }
        Runnable releaseSlot = rateLimiter.acquireSlot(slotRequest);
        try {
            return executeAttempt(task, step, attempt, resumePoint);
        } finally {
            releaseSlot.run();
        }
    }

    private Outcome decideFailureOutcome(PendingTask task, Attempt attempt, Throwable exception) {
        Failure failure = maskSecrets(task, describeFailure(task, attempt, exception));
        int millis = attempt.getElapsedMillis();
        if (exception instanceof HttpRetryAfterException retryAfter) {
            return RetryPolicy.decideWithMinDelay(task, failure, retryAfter.getDelay(), millis);
        }
        if (exception instanceof RetryAfterException retryAfter) {
            return RetryPolicy.decideWithExactDelay(
                    task, failure, Objects.requireNonNullElse(retryAfter.delay(), Duration.ZERO), millis);
        }
        return RetryPolicy.decideOutcome(task, failure, millis);
    }

    private Failure describeFailure(PendingTask task, Attempt attempt, Throwable exception) {
        if (exception instanceof Failure.Source source) {
            return source.getFailure();
        }
        if (exception instanceof RetryAfterException) {
            return Failure.retryable(ErrorCode.CONDITION, String.valueOf(exception.getMessage()))
                    .withDiagnostics(HandlerFailureReporter.formatStackTrace(exception));
        }
        if (ErrorCategory.classify(exception) == ErrorCategory.CANCELLATION) {
            return attempt.describeTimeout();
        }
        String trace = HandlerFailureReporter.formatStackTrace(exception);
        log.warn(
                "A task failed unexpectedly: {}",
                stepRunner.maskSecrets(task.run().job(), trace));
        return Failure.retryable(ErrorCode.INTERNAL, exception.toString()).withDiagnostics(trace);
    }

    private Failure maskSecrets(PendingTask task, Failure failure) {
        return failure.mapText(text -> stepRunner.maskSecrets(task.run().job(), text));
    }

    private Outcome executeAttempt(
            PendingTask task, Step step, Attempt attempt, Deferral.@Nullable ResumePoint resumePoint) {
        RunContext run = task.run();
        String inputText = task.input() != null ? task.input() : inputLoader.apply(task);
        attempt.reserveHeap(inputText.length());
        JsonNode storedInput = Json.parseStored(inputText);
        TaskInput input = Rerun.markInput(
                TaskInputCodec.decode(storedInput, run.steps(), run.variables()),
                step,
                run.retryGeneration(),
                run.isReplay());
        attempt.startTimer(step.policy().timeout());
        StepEvaluator evaluator = new StepEvaluator(run.steps(), run.getTaskRules());
        if (!input.invokesSource(step)) {
            evaluator.addInput(step, input);
            return Outcome.succeeded(task, collectOutput(evaluator), attempt.getElapsedMillis());
        }

        StepResult result = stepRunner.run(
                new StepSourceRunner.Invocation(
                        run.job(),
                        run.steps(),
                        step,
                        input,
                        run.id(),
                        run.retryGeneration(),
                        task.id(),
                        task.attempts() + 1),
                attempt,
                resumePoint,
                null);
        if (result instanceof StepResult.Abort abort) {
            return Outcome.aborted(task, maskSecrets(task, abort.failure()), attempt.getElapsedMillis());
        }
        if (result instanceof StepResult.Skip skip) {
            return skip.truncatesSeries()
                    ? Outcome.truncatedSeries(task, describeTruncation(skip), attempt.getElapsedMillis())
                    : Outcome.skipped(task, attempt.getElapsedMillis());
        }
        StepResult.Rows rows = (StepResult.Rows) result;
        rows.addToEvaluator(evaluator, step);
        StepOutput output = collectOutput(evaluator);
        if (rows.page() != null && run.getTaskRules().createsTasks()) {
            rows.page()
                    .emitNextPage(
                            step, run.steps(), rows.variables(), rows.rows().size(), output::addWithinLimit);
        }
        return Outcome.succeeded(task, output, attempt.getElapsedMillis()).withCallbacks(attempt.getCallbacks());
    }

    private static StepOutput collectOutput(StepEvaluator evaluator) {
        StepOutput output = new StepOutput();
        evaluator.drainEntries(output::addWithinLimit);
        return output;
    }

    private static Failure describeTruncation(StepResult.Skip skip) {
        return Failure.permanent(
                ErrorCode.PAGINATION,
                "the series is truncated: page " + skip.pageNumber() + " was skipped (" + skip.reason()
                        + "), so no later page was requested");
    }
}
