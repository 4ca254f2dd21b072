package dev.fanout.console.web;

import dev.fanout.producer.internal.admin.AdminService;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;

/**
 * The actions on a job, a run or a task. Each has an API route, which returns what it affected, and a form route, which
 * redirects to its page.
 */
final class ActionController {
    private record ActionResult(Object summary, String pagePath) {}

    private final Supplier<ConsoleContext> contextSupplier;

    ActionController(Supplier<ConsoleContext> contextSupplier) {
        this.contextSupplier = contextSupplier;
    }

    void registerRoutes(RoutesConfig routes) {
        Map<String, Function<Context, ActionResult>> actionsByPath = Map.of(
                "/jobs/{job}/backfill/cancel",
                this::cancelBackfill,
                "/jobs/{job}/pause",
                request -> setPaused(request, true),
                "/jobs/{job}/resume",
                request -> setPaused(request, false),
                "/jobs/{job}/delete",
                this::deleteJob,
                "/tasks/{task}/cancel",
                request -> applyTaskOperation(request, AdminService::cancelTask),
                "/tasks/{task}/retry",
                request -> applyTaskOperation(request, AdminService::retryTask),
                "/runs/{run}/cancel",
                request -> applyRunOperation(request, AdminService::cancelRun),
                "/runs/{run}/retry",
                request -> applyRunOperation(request, AdminService::retryRun),
                "/runs/{run}/dismiss",
                request -> applyRunOperation(request, AdminService::dismissDeadTasks));
        actionsByPath.forEach((path, action) -> {
            routes.post(
                    "/api" + path,
                    request -> ApiController.sendJson(
                            request, action.apply(request).summary()));
            routes.post(path, request -> request.redirect(action.apply(request).pagePath(), HttpStatus.SEE_OTHER));
        });
    }

    private ActionResult cancelBackfill(Context request) {
        String job = RequestParameters.getJobName(request);
        return new ActionResult(contextSupplier.get().adminService().cancelBackfill(job), "/jobs/" + job + "/backfill");
    }

    /**
     * Also expires the cached lag, so that the next page shows the new health status. The parameter {@code run} returns
     * to that run's page.
     */
    private ActionResult setPaused(Context request, boolean paused) {
        ConsoleContext context = contextSupplier.get();
        String job = RequestParameters.getJobName(request);
        context.adminService().setPaused(job, paused);
        context.lagCache().expireEntry(job);
        Long runId = RequestParameters.parseLong("the run", request.queryParam("run"));
        return new ActionResult(
                context.reportService().getJobSummary(job), runId == null ? "/jobs/" + job : "/runs/" + runId);
    }

    private ActionResult deleteJob(Context request) {
        ConsoleContext context = contextSupplier.get();
        String job = RequestParameters.getJobName(request);
        ActionResult result = new ActionResult(context.reportService().getJobSummary(job), "/");
        context.adminService().deleteJob(job);
        return result;
    }

    private ActionResult applyRunOperation(Context request, ObjLongConsumer<AdminService> operation) {
        long runId = RequestParameters.getRunId(request);
        operation.accept(contextSupplier.get().adminService(), runId);
        return describeRun(runId);
    }

    private ActionResult describeRun(long runId) {
        return new ActionResult(contextSupplier.get().reportService().getRun(runId), "/runs/" + runId);
    }

    private ActionResult applyTaskOperation(Context request, ObjLongConsumer<AdminService> operation) {
        long taskId = RequestParameters.getTaskId(request);
        operation.accept(contextSupplier.get().adminService(), taskId);
        return new ActionResult(contextSupplier.get().reportService().getTaskDetails(taskId), "/tasks/" + taskId);
    }
}
