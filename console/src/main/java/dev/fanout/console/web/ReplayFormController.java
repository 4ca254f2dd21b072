package dev.fanout.console.web;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.ReplayRequest;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.replay.ReplaySelection;
import dev.fanout.producer.internal.replay.ReplayService;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** Handles the replay form, which previews a range before it starts the replay. */
final class ReplayFormController {
    private final Supplier<ConsoleContext> contextSupplier;
    private final TemplateRenderer renderer;

    ReplayFormController(Supplier<ConsoleContext> contextSupplier, TemplateRenderer renderer) {
        this.contextSupplier = contextSupplier;
        this.renderer = renderer;
    }

    void registerRoutes(RoutesConfig routes) {
        routes.get("/jobs/{job}/replay", this::showForm);
        routes.post("/jobs/{job}/replay", this::startReplay);
    }

    private AdminService getAdminService() {
        return contextSupplier.get().adminService();
    }

    /** Shows the form, with a preview if it has been filled in. */
    private void showForm(Context request) {
        ReportService reportService = contextSupplier.get().reportService();
        JobDefinition job = reportService.getDefinition(RequestParameters.getJobName(request));
        Map<String, String> fields = new LinkedHashMap<>();
        ViewModels.ReplayForm.FIELD_NAMES.forEach(
                name -> fields.put(name, Objects.toString(request.queryParam(name), "")));
        try {
            ReplaySelection selection = request.queryParamMap().isEmpty()
                    ? null
                    : parsePreviewRequest(fields).toSelection(job.zone(), reportService.getDatabaseTime());
            ReplayService.Replay preview =
                    selection == null ? null : getAdminService().previewReplay(job.name(), selection);
            renderer.render(
                    request,
                    "replay",
                    new ViewModels.ReplayForm(job.name(), job.zone(), fields, selection, preview, null));
        } catch (BadInputException e) {
            renderer.render(
                    request.status(400),
                    "replay",
                    new ViewModels.ReplayForm(job.name(), job.zone(), fields, null, null, e.getMessage()));
        }
    }

    /** Starts a replay of exactly the previewed ranges. */
    private void startReplay(Context request) {
        Long runId = getAdminService()
                .startReplay(
                        RequestParameters.getJobName(request),
                        new ReplaySelection.Previewed(
                                ViewModels.ReplayForm.parseRanges(Objects.toString(request.formParam("ranges"), ""))))
                .run();
        if (runId == null) {
            throw new BadInputException("the previewed tasks no longer exist; preview again");
        }
        request.redirect("/runs/" + runId, HttpStatus.SEE_OTHER);
    }

    private static ReplayRequest parsePreviewRequest(Map<String, String> fields) {
        Long partition = RequestParameters.parseLong("the partition", fields.get("partition"));
        return new ReplayRequest(
                partition == null ? null : (int) Math.min(partition, Integer.MAX_VALUE),
                RequestParameters.parseLong("the first offset", fields.get("from_offset")),
                RequestParameters.parseLong("the end offset", fields.get("to_offset")),
                RequestParameters.normalizeText(fields.get("since")),
                RequestParameters.normalizeText(fields.get("until")),
                true);
    }
}
