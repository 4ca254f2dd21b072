package dev.fanout.console.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.store.report.JobSummaryQueries;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.task.TaskState;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the view model of each console page. */
final class PageController {
    static final Duration WORKER_HISTORY_WINDOW = Duration.ofMinutes(15);

    private static final int PAGE_SIZE = 25;
    private static final int MAX_SEARCHED_TASKS = 50_000;

    private final Supplier<ConsoleContext> contextSupplier;
    private final TemplateRenderer renderer;

    PageController(Supplier<ConsoleContext> contextSupplier, TemplateRenderer renderer) {
        this.contextSupplier = contextSupplier;
        this.renderer = renderer;
    }

    void registerRoutes(RoutesConfig routes) {
        registerPage(routes, "/", "overview", PageController::buildOverview);
        registerPage(routes, "/jobs/{job}", "job", PageController::buildJobView);

        registerPage(routes, "/runs", "runs", (context, request) -> listRuns(context, null, request));
        registerPage(routes, "/runs/{run}", "run", PageController::buildRunView);

        registerPage(routes, "/workers", "workers", PageController::listWorkers);
    }

    private void registerPage(
            RoutesConfig routes, String path, String template, BiFunction<ConsoleContext, Context, Object> view) {
        routes.get(path, request -> renderer.render(request, template, view.apply(contextSupplier.get(), request)));
    }

    private static ViewModels.Overview buildOverview(ConsoleContext context, Context request) {
        List<JobSummaryQueries.JobSummary> summaries = context.reportService().listJobSummaries();
        long offset = RequestParameters.getLongQueryParameter(request, "after", 0);
        List<JobSummaryQueries.JobSummary> pageSummaries = summaries.stream()
                .filter(job -> job.name() != null)
                .skip(offset)
                .limit(PAGE_SIZE + 1)
                .toList();
        Map<String, JobLag> lags = context.lagCache()
                .getRecentLags(pageSummaries.stream()
                        .map(JobSummaryQueries.JobSummary::name)
                        .toList());
        return new ViewModels.Overview(
                ViewModels.Page.of(
                        pageSummaries.stream()
                                .map(job -> buildJobCard(context, job, lags))
                                .toList(),
                        PAGE_SIZE,
                        last -> "after=" + (offset + PAGE_SIZE),
                        offset > 0),
                summaries.stream().filter(job -> job.name() == null).toList(),
                context.reportService().listLiveWorkers());
    }

    private static ViewModels.JobCard buildJobCard(
            ConsoleContext context, JobSummaryQueries.JobSummary job, Map<String, JobLag> lags) {
        String name = requireNonNull(job.name());
        return new ViewModels.JobCard(
                name,
                job,
                lags.get(name),
                context.reportService().findCurrentRun(name).orElse(null),
                context.reportService().getRunHealth(name).deadTasks(),
                new Chart(context.reportService().listProgressHistory(name, Chart.MAX_POINTS)));
    }

    private static ViewModels.JobView buildJobView(ConsoleContext context, Context request) {
        String name = RequestParameters.getJobName(request);
        JobDefinition job = context.reportService().getDefinition(name);
        return new ViewModels.JobView(
                buildJobCard(
                        context,
                        context.reportService().getJobSummary(name),
                        context.lagCache().getRecentLags(List.of(name))),
                listRuns(context, name, request),
                job,
                context.reportService()
                        .findBackfill(name)
                        .filter(backfill -> !backfill.hasEnded())
                        .orElse(null),
                context.reportService().listScheduledTasks(name, 10));
    }

    private static ViewModels.RunList listRuns(ConsoleContext context, @Nullable String job, Context request) {
        long before = RequestParameters.getLongQueryParameter(request, "before", Long.MAX_VALUE);
        return new ViewModels.RunList(
                ViewModels.Page.of(
                        context.reportService().listLatestRuns(job, before, PAGE_SIZE + 1),
                        PAGE_SIZE,
                        last -> "before=" + last.id(),
                        before != Long.MAX_VALUE),
                context.reportService().listJobSummaries().stream()
                        .filter(JobSummaryQueries.JobSummary::paused)
                        .map(JobSummaryQueries.JobSummary::name)
                        .collect(Collectors.toSet()));
    }

    private static ViewModels.RunView buildRunView(ConsoleContext context, Context request) {
        long id = RequestParameters.getRunId(request);
        TaskState state = RequestParameters.getTaskState(request);
        long after = RequestParameters.getLongQueryParameter(request, "after", 0);
        ReportService.RunReport report =
                context.reportService().getRunReport(id, null, ConsoleContext.MAX_GROUPED_FAILURES);
        String job = report.run().job();
        String where = RequestParameters.normalizeText(request.queryParam("where"));
        TaskQueries.Page tasks = where == null
                ? context.reportService().getTaskPage(id, state, after, PAGE_SIZE)
                : context.reportService().searchTasks(id, state, where, after, PAGE_SIZE, MAX_SEARCHED_TASKS);
        String filterQuery = Stream.of(
                        state == null ? "" : "state=" + state.getLabel(),
                        where == null ? "" : "where=" + URLEncoder.encode(where, UTF_8))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("&"));
        return new ViewModels.RunView(
                report,
                context.reportService().getJobSummary(job),
                report.run().hasEnded()
                        ? null
                        : context.lagCache().getRecentLags(List.of(job)).get(job),
                state,
                where,
                filterQuery,
                new ViewModels.Page<>(
                        tasks.tasks(),
                        tasks.next() == null
                                ? null
                                : (filterQuery.isEmpty() ? "" : filterQuery + "&") + "after=" + tasks.next(),
                        after > 0));
    }

    private static ViewModels.Page<ViewModels.WorkerView> listWorkers(ConsoleContext context, Context request) {
        long offset = RequestParameters.getLongQueryParameter(request, "after", 0);
        Collection<JobLag> lags = new TreeMap<>(
                        context.lagCache().getRecentLags(context.reportService().listJobNames()))
                .values();
        List<ViewModels.WorkerView> workers = context.reportService().listHeartbeats(WORKER_HISTORY_WINDOW).stream()
                .skip(offset)
                .limit(PAGE_SIZE + 1)
                .map(heartbeat -> new ViewModels.WorkerView(
                        heartbeat, findAssignedPartitions(heartbeat.report().name(), lags)))
                .toList();
        return ViewModels.Page.of(workers, PAGE_SIZE, last -> "after=" + (offset + PAGE_SIZE), offset > 0);
    }

    private static Map<String, List<Integer>> findAssignedPartitions(String worker, Collection<JobLag> lags) {
        Map<String, List<Integer>> byJob = new TreeMap<>();
        lags.forEach(lag -> lag.workers().stream()
                .filter(member -> member.worker().equals(worker))
                .forEach(member -> byJob.put(lag.job(), member.partitions())));
        return byJob;
    }
}
