package dev.fanout.console.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.json.Json;
import dev.fanout.producer.internal.admin.EnqueueRequest;
import dev.fanout.producer.internal.admin.ReportService;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pages, forms and API routes that add and find single tasks. */
final class TaskController {
    private static final RequestBinder<EnqueueRequest> ENQUEUE_REQUEST_BINDER = new RequestBinder<>(
            EnqueueRequest.class,
            "a JSON object of payload, key, delay, run_at and priority, or a list of such objects");

    private record EnqueuedTask(long id) {}

    private final Supplier<ConsoleContext> contextSupplier;
    private final TemplateRenderer renderer;

    TaskController(Supplier<ConsoleContext> contextSupplier, TemplateRenderer renderer) {
        this.contextSupplier = contextSupplier;
        this.renderer = renderer;
    }

    void registerRoutes(RoutesConfig routes) {
        routes.get("/tasks/{task}", request -> renderer.render(request, "task", getTask(request)));
        routes.get("/runs/{run}/tasks/{task}", request -> renderer.render(request, "task", getTaskOfRun(request)));
        routes.get("/jobs/{job}/task", request -> renderer.render(request, "task", getTaskByKey(request)));
        routes.get("/jobs/{job}/enqueue", request -> renderForm(request, null));
        routes.post("/jobs/{job}/enqueue", this::submitForm);
        routes.get("/api/tasks/{task}", request -> ApiController.sendJson(request, getTask(request)));
        routes.get("/api/jobs/{job}/task", request -> ApiController.sendJson(request, getTaskByKey(request)));
        routes.get(
                "/api/jobs/{job}/scheduled",
                request -> ApiController.sendJson(
                        request,
                        getReportService()
                                .listScheduledTasks(
                                        RequestParameters.getJobName(request), ApiController.parseLimit(request))));
        routes.post("/api/jobs/{job}/tasks", this::enqueueTasks);
    }

    private ReportService getReportService() {
        return contextSupplier.get().reportService();
    }

    private TaskDetails getTask(Context request) {
        return getReportService().getTaskDetails(RequestParameters.getTaskId(request));
    }

    private TaskDetails getTaskOfRun(Context request) {
        return getReportService()
                .getTaskDetails(getReportService()
                        .getTask(RequestParameters.getRunId(request), RequestParameters.getTaskId(request))
                        .id());
    }

    private TaskDetails getTaskByKey(Context request) {
        return getReportService()
                .getTaskDetails(getReportService()
                        .getTaskId(
                                RequestParameters.getJobName(request),
                                Objects.toString(request.queryParam("key"), "")));
    }

    /** Responds with one id for an object, and with a list for a list. */
    private void enqueueTasks(Context request) {
        JsonNode body = EnqueueRequest.parsePayload("the body", new String(request.bodyAsBytes(), UTF_8));
        List<EnqueuedTask> tasks = contextSupplier
                .get()
                .adminService()
                .enqueueTasks(
                        RequestParameters.getJobName(request),
                        (body.isArray() ? Json.streamValues(body) : Stream.of(body))
                                .map(ENQUEUE_REQUEST_BINDER::bindObject))
                .stream()
                .map(EnqueuedTask::new)
                .toList();
        ApiController.sendJson(request, body.isArray() ? tasks : tasks.get(0));
    }

    private void submitForm(Context request) {
        try {
            EnqueueRequest task = new EnqueueRequest(
                    EnqueueRequest.parsePayload("the payload", Objects.toString(request.formParam("payload"), "")),
                    RequestParameters.normalizeText(request.formParam("key")),
                    RequestParameters.normalizeText(request.formParam("delay")),
                    RequestParameters.normalizeText(request.formParam("run_at")),
                    request.formParam("priority"));
            request.redirect(
                    "/tasks/"
                            + contextSupplier
                                    .get()
                                    .adminService()
                                    .enqueueTasks(RequestParameters.getJobName(request), Stream.of(task))
                                    .get(0),
                    HttpStatus.SEE_OTHER);
        } catch (BadInputException e) {
            renderForm(request.status(400), e.getMessage());
        }
    }

    private void renderForm(Context request, @Nullable String error) {
        JobDefinition job = getReportService().getDefinition(RequestParameters.getJobName(request));
        renderer.render(
                request,
                "enqueue",
                new ViewModels.EnqueueForm(
                        job.name(),
                        job.zone(),
                        name -> error == null ? "" : Objects.toString(request.formParam(name), ""),
                        error));
    }
}
