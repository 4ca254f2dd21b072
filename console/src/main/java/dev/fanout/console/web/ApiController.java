package dev.fanout.console.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.producer.internal.admin.ReplayRequest;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.task.TaskState;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** The console's JSON API. Its responses have the same schemas as the commands' output with {@code --json}. */
final class ApiController {
    private static final int DEFAULT_LIMIT = 50;
    private static final int MAX_LIMIT = 1_000;
    private static final RequestBinder<ReplayRequest> REPLAY_REQUEST_BINDER = new RequestBinder<>(
            ReplayRequest.class, "a JSON object of partition, from_offset, to_offset, since, until and dry_run");

    private final Supplier<ConsoleContext> contextSupplier;

    ApiController(Supplier<ConsoleContext> contextSupplier) {
        this.contextSupplier = contextSupplier;
    }

    void registerRoutes(RoutesConfig routes) {
        Map<String, BiFunction<ConsoleContext, Context, Object>> getHandlers = Map.of(
                "/api/jobs",
                (context, request) -> context.reportService().listJobSummaries(),
                "/api/jobs/{job}",
                (context, request) -> context.reportService().getJobSummary(RequestParameters.getJobName(request)),
                "/api/jobs/{job}/lag",
                (context, request) -> context.lagCache().measureLag(RequestParameters.getJobName(request)),
                "/api/workers",
                (context, request) -> context.reportService().listHeartbeats(PageController.WORKER_HISTORY_WINDOW),
                "/api/runs",
                (context, request) -> context.reportService()
                        .listLatestRuns(
                                RequestParameters.normalizeText(request.queryParam("job")),
                                RequestParameters.getLongQueryParameter(request, "before", Long.MAX_VALUE),
                                parseLimit(request)),
                "/api/runs/{run}",
                (context, request) -> context.reportService()
                        .getRunReport(RequestParameters.getRunId(request), null, ConsoleContext.MAX_GROUPED_FAILURES),
                "/api/runs/{run}/tasks/{task}",
                (context, request) -> context.reportService()
                        .getTask(RequestParameters.getRunId(request), RequestParameters.getTaskId(request)),
                "/api/runs/{run}/tasks",
                ApiController::listTasks);

        getHandlers.forEach((path, handler) ->
                routes.get(path, request -> sendJson(request, handler.apply(contextSupplier.get(), request))));
        routes.post(
                "/api/jobs/{job}/replay",
                request -> sendJson(
                        request,
                        contextSupplier
                                .get()
                                .adminService()
                                .startReplay(
                                        RequestParameters.getJobName(request),
                                        REPLAY_REQUEST_BINDER.bindText(request.body()))));
    }

    private static List<TaskQueries.TaskSummary> listTasks(ConsoleContext context, Context request) {
        long runId = RequestParameters.getRunId(request);
        TaskState state = RequestParameters.getTaskState(request);
        long afterId = RequestParameters.getLongQueryParameter(request, "after", 0);
        String where = RequestParameters.normalizeText(request.queryParam("where"));
        return where == null
                ? context.reportService().listTasks(runId, state, afterId, parseLimit(request))
                : context.reportService()
                        .searchTasks(runId, state, where, afterId, parseLimit(request), Long.MAX_VALUE)
                        .tasks();
    }

    static void sendJson(Context request, Object result) {
        request.contentType("application/json").result((ValueFormatter.formatJson(result) + "\n").getBytes(UTF_8));
    }

    static int parseLimit(Context request) {
        long limit = RequestParameters.getLongQueryParameter(request, "limit", DEFAULT_LIMIT);
        if (limit < 1 || limit > MAX_LIMIT) {
            throw new BadInputException("limit must be from 1 to " + MAX_LIMIT);
        }
        return (int) limit;
    }
}
