package dev.fanout.cli.dryrun;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.ChildCounts;
import dev.fanout.api.RetryAfterException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.CredentialMembers;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.dsl.step.EvaluationRules;
import dev.fanout.dsl.step.StepDriver;
import dev.fanout.dsl.step.StepEvaluator;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.time.Durations;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.sink.UserSqlExecutor;
import dev.fanout.worker.internal.task.Attempt;
import dev.fanout.worker.internal.task.StepResult;
import dev.fanout.worker.internal.task.StepSourceRunner;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs one row through a job's steps with the worker's code, and prints the results. Nothing is stored. */
public final class DryRunner {

    private final JobDefinition job;
    private final StepSourceRunner runner;
    private final SourceReader sources;
    private final DryRunOutput output;
    private final Function<SaveTarget, Optional<UserSqlExecutor>> typeSource;

    /** {@code typeSource} returns the database that resolves a save's column types, or empty if all are text. */
    public DryRunner(
            JobDefinition job,
            StepSourceRunner runner,
            SourceReader sources,
            DryRunOutput output,
            Function<SaveTarget, Optional<UserSqlExecutor>> typeSource) {
        this.typeSource = typeSource;
        this.job = job;
        this.runner = runner;
        this.sources = sources;
        this.output = output;
    }

    /** Returns whether no step failed. {@code payload} is the row of a queue step, or null if the job has none. */
    public boolean runFromStart(JsonNode run, @Nullable JsonNode payload) throws InterruptedException {
        Step firstStep = job.steps().getFirstStep();
        Variables variables = Variables.ofZone(job.zone()).withRun(run);
        return payload == null
                ? runSteps(firstStep, TaskInput.atStepStart(variables), 0)
                : runSteps(
                        job.steps().steps().get(1),
                        TaskInput.atStepStart(variables.with(firstStep.name(), payload)),
                        0);
    }

    /** Returns whether no step failed. */
    public boolean runFromTask(TaskQueries.StoredTask task, long id) throws InterruptedException {
        if (!task.job().equals(job.name()) || task.isHookTask()) {
            throw new BadInputException("task " + id + " belongs to " + (task.isHookTask() ? "a hook of " : "") + "job "
                    + task.job() + ", not to the steps of " + job.name());
        }
        Step step = job.steps().findStep(task.step());
        if (step == null) {
            throw new BadInputException(
                    "task " + id + " is of step " + task.step() + ", which this file does not have");
        }
        for (String requiredStep : job.steps().listRequiredStepNames(step)) {
            if (!task.input().has(requiredStep)) {
                throw new BadInputException("step " + step.name() + " now needs the row of step " + requiredStep
                        + ", which task " + id + " did not keep");
            }
        }
        output.addTaskInput(id, task.input());
        return runSteps(
                step,
                TaskInputCodec.decode(
                        task.input(), job.steps(), Variables.ofZone(job.zone()).withRun(task.run())),
                id);
    }

    private boolean runSteps(Step firstStep, TaskInput input, long taskId) throws InterruptedException {
        boolean hasSucceeded = runSubtree(firstStep, input, taskId);
        output.endRun(hasSucceeded);
        return hasSucceeded;
    }

    /** Follows the first row of {@code step} through each branch, and then through its fan-ins. */
    private boolean runSubtree(Step step, TaskInput input, long taskId) throws InterruptedException {
        output.startStep("step " + step.name()
                + (step.isFanIn()
                        ? ", after "
                                + requireNonNull(job.steps().findParentStep(step))
                                        .name()
                        : ""));
        Optional<SaveTarget> save = Optional.ofNullable(step.save());
        StepPreview preview = new StepPreview(() -> save.flatMap(typeSource), job.zone());
        Variables variables;
        try {
            variables = runStep(step, input, taskId, preview);
        } catch (StepException | RetryAfterException e) {
            boolean isRetried = step.isTask() && !(e instanceof StepException failure && !failure.isRetryable());
            output.endFailedStep(step, e.getMessage() + (isRetried ? " (a run would try again)" : ""));
            return false;
        }
        preview.getFirstRows()
                .forEach(row -> CredentialMembers.listValues(
                                job.steps().getCredentialReferences(), variables.with(step.name(), row))
                        .forEach(value -> runner.addCredential(job, value.asText())));
        output.endStep(step, preview);
        if (preview.getRowCount() == 0) {
            return true;
        }
        Variables rowVariables =
                variables.with(step.name(), preview.getFirstRows().get(0));
        for (Step child : job.steps().listChildSteps(step).stream()
                .sorted(Comparator.comparing(Step::isFanIn))
                .toList()) {
            Variables childVariables = child.isFanIn()
                    ? rowVariables.with(Step.CHILDREN, Json.toTree(new ChildCounts(0, 0, 0, 0, 0)))
                    : rowVariables;
            if (!runSubtree(child, TaskInput.atStepStart(childVariables), taskId)) {
                return false;
            }
        }
        return true;
    }

    /** Returns the variables that the rows of {@code step} pass to the next step. */
    private Variables runStep(Step step, TaskInput input, long taskId, StepPreview preview)
            throws InterruptedException {
        EvaluationRules rules = EvaluationRules.forSingleStep(job.steps(), step);
        StepEvaluator evaluator = new StepEvaluator(job.steps(), rules);
        Optional.ofNullable(evaluator.evaluateUniqueValue(step, input.variables()))
                .ifPresent(value -> output.addNote("runs once for " + value));
        Variables variables = input.variables();
        if (!input.invokesSource(step)) {
            evaluator.addInput(step, input);
        } else if (invokeSource(step, input, taskId) instanceof StepResult.Rows rows) {
            rows.addToEvaluator(evaluator, step);
            variables = rows.variables();
        }
        StepDriver driver = new StepDriver(job.steps(), rules, sources, preview);
        driver.drainEvaluator(evaluator);
        driver.flush();
        return variables;
    }

    /** Sends the step's request or calls its handler, and prints how the step continues. */
    private StepResult invokeSource(Step step, TaskInput input, long taskId) throws InterruptedException {
        if (step.source() instanceof StepSource.Java java && !runner.canRun(step)) {
            throw new BadInputException("there is no handler " + java.handler() + "; name its jar with --handlers");
        }
        StepResult result =
                runWithTimeout(new StepSourceRunner.Invocation(job, job.steps(), step, input, 0, 1, taskId, 1));
        if (result instanceof StepResult.Abort abort) {
            throw new StepException(
                    abort.failure().withDetail(abort.failure().detail() + " (the whole run would fail)"));
        }
        if (result instanceof StepResult.Skip skip) {
            output.addNote(skip.reason());
        } else if (result instanceof StepResult.Rows rows && rows.page() != null) {
            JsonNode next = rows.page().next();
            output.addNote(next == null ? "this is the last page" : "the next page would be " + Json.toText(next));
        }
        return result;
    }

    private StepResult runWithTimeout(StepSourceRunner.Invocation invocation) throws InterruptedException {
        Duration timeout = invocation.step().policy().timeout();
        try {
            return CompletableFuture.supplyAsync(
                            () -> runner.run(invocation, new Attempt(NanoClock.SYSTEM), null, output),
                            body -> Threads.start("try", body))
                    .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            throw StepException.retryable(ErrorCode.TIMEOUT, "timed out after " + Durations.format(timeout));
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e);
        }
    }
}
