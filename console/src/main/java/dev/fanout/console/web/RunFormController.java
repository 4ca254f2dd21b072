package dev.fanout.console.web;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.json.Json;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.BackfillRequest;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.admin.RunRequest;
import dev.fanout.store.jdbc.NotFoundException;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The forms and API routes that start a run or a backfill. */
final class RunFormController {
    private static final String PARAMETER_PREFIX = "param.";
    private static final RequestBinder<RunRequest> RUN_REQUEST_BINDER =
            new RequestBinder<>(RunRequest.class, "empty, or a JSON object of params, time, previous and priority");
    private static final RequestBinder<BackfillRequest> BACKFILL_REQUEST_BINDER =
            new RequestBinder<>(BackfillRequest.class, "a JSON object of from, to, params, parallel and dry_run");

    private final Supplier<ConsoleContext> contextSupplier;
    private final TemplateRenderer renderer;

    RunFormController(Supplier<ConsoleContext> contextSupplier, TemplateRenderer renderer) {
        this.contextSupplier = contextSupplier;
        this.renderer = renderer;
    }

    void registerRoutes(RoutesConfig routes) {
        routes.get("/jobs/{job}/run", request -> renderForm(request, "start", null, null));
        routes.post("/jobs/{job}/run", request -> submitForm(request, "start", this::startRun));
        routes.get("/jobs/{job}/backfill", request -> renderForm(request, "backfill", null, null));
        routes.post("/jobs/{job}/backfill", request -> submitForm(request, "backfill", this::startBackfill));
        routes.post(
                "/api/jobs/{job}/run",
                request -> ApiController.sendJson(
                        request,
                        getReportService()
                                .getRun(getAdminService()
                                        .startRun(
                                                RequestParameters.getJobName(request),
                                                RUN_REQUEST_BINDER.bindText(
                                                        request.body().isBlank() ? "{}" : request.body())))));
        routes.get(
                "/api/jobs/{job}/backfill",
                request -> ApiController.sendJson(
                        request,
                        getReportService()
                                .findBackfill(RequestParameters.getJobName(request))
                                .orElseThrow(() -> new NotFoundException("the job has no backfill"))));
        routes.post(
                "/api/jobs/{job}/backfill",
                request -> ApiController.sendJson(
                        request,
                        getAdminService()
                                .startBackfill(
                                        RequestParameters.getJobName(request),
                                        BACKFILL_REQUEST_BINDER.bindText(request.body()))));
    }

    private AdminService getAdminService() {
        return contextSupplier.get().adminService();
    }

    private ReportService getReportService() {
        return contextSupplier.get().reportService();
    }

    private void submitForm(Context request, String template, Consumer<Context> action) {
        try {
            action.accept(request);
        } catch (NotFoundException e) {
            throw e;
        } catch (BadInputException e) {
            renderForm(request.status(400), template, null, e.getMessage());
        }
    }

    private void startRun(Context request) {
        RunRequest run = new RunRequest(
                readParameters(request),
                readField(request, "time"),
                readField(request, "previous"),
                readField(request, "priority"));
        request.redirect(
                "/runs/" + getAdminService().startRun(RequestParameters.getJobName(request), run),
                HttpStatus.SEE_OTHER);
    }

    private void startBackfill(Context request) {
        Long parallelism = RequestParameters.parseLong("the number of parallel runs", request.formParam("parallel"));
        boolean isDryRun = request.formParam("confirmed") == null;
        BackfillSummary backfill = getAdminService()
                .startBackfill(
                        RequestParameters.getJobName(request),
                        new BackfillRequest(
                                readField(request, "from"),
                                readField(request, "to"),
                                readParameters(request),
                                parallelism == null ? null : (int) Math.min(parallelism, Integer.MAX_VALUE),
                                isDryRun));
        if (isDryRun) {
            renderForm(request, "backfill", backfill, null);
        } else {
            request.redirect("/jobs/" + backfill.job() + "/backfill", HttpStatus.SEE_OTHER);
        }
    }

    private static @Nullable String readField(Context request, String name) {
        return RequestParameters.normalizeText(request.formParam(name));
    }

    private static Map<String, JsonNode> readParameters(Context request) {
        return request.formParamMap().entrySet().stream()
                .filter(field -> field.getKey().startsWith(PARAMETER_PREFIX))
                .collect(Collectors.toMap(
                        field -> field.getKey().substring(PARAMETER_PREFIX.length()),
                        field -> TextNode.valueOf(field.getValue().get(0))));
    }

    private void renderForm(
            Context request, String template, @Nullable BackfillSummary preview, @Nullable String error) {
        JobDefinition job = getReportService().getDefinition(RequestParameters.getJobName(request));
        Map<String, String> fields = new HashMap<>();
        job.parameters()
                .declared()
                .forEach(parameter -> fields.put(
                        PARAMETER_PREFIX + parameter.name(),
                        parameter.defaultValue() == null ? "" : Json.toText(parameter.defaultValue())));
        request.formParamMap().forEach((name, values) -> fields.put(name, values.get(0)));
        renderer.render(
                request,
                template,
                new ViewModels.RunForm(
                        job, fields, getReportService().findBackfill(job.name()).orElse(null), preview, error));
    }
}
