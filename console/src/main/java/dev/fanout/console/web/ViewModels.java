package dev.fanout.console.web;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BackfillSummary;
import dev.fanout.api.BadInputException;
import dev.fanout.api.RunSummary;
import dev.fanout.api.TaskDetails;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.producer.internal.replay.ReplaySelection;
import dev.fanout.producer.internal.replay.ReplayService;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.replay.OffsetRange;
import dev.fanout.store.report.FanInQueries;
import dev.fanout.store.report.JobSummaryQueries;
import dev.fanout.store.report.StepStatisticsQueries;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.task.TaskState;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The templates' view models. They are public so that the classes that jte generates can access them. */
public final class ViewModels {
    private ViewModels() {}

    /** The data common to all pages.   */
    public record PageContext(String path) {

        public String getStylesheet() {
            return TemplateRenderer.STYLESHEET;
        }
    }

    /** One page of a list. {@code nextQuery} is the query string of the next page, or null on the last page. */
    public record Page<T>(List<T> items, @Nullable String nextQuery, boolean hasPrevious) {
        /** {@code fetchedItems} has more than {@code pageSize} items if there is a next page. */
        static <T> Page<T> of(
                List<T> fetchedItems, int pageSize, Function<T, String> nextQueryFormatter, boolean hasPrevious) {
            return fetchedItems.size() > pageSize
                    ? new Page<>(
                            fetchedItems.subList(0, pageSize),
                            nextQueryFormatter.apply(fetchedItems.get(pageSize - 1)),
                            hasPrevious)
                    : new Page<>(fetchedItems, null, hasPrevious);
        }
    }

    /** A job's summary. {@code lag} is null while it cannot be measured, and {@code run} before the first run. */
    public record JobCard(
            String name,
            JobSummaryQueries.JobSummary job,
            @Nullable JobLag lag,
            @Nullable RunSummary run,
            long deadTaskCount,
            Chart chart) {}

    public record RunList(Page<RunSummary> page, Set<String> pausedJobs) {}

    public record Overview(
            Page<JobCard> jobs,
            List<JobSummaryQueries.JobSummary> invalidFiles,
            List<WorkerRepository.Report> workers) {}

    public record JobView(
            JobCard card,
            RunList runs,
            JobDefinition definition,
            @Nullable BackfillSummary activeBackfill,
            List<TaskDetails> scheduledTasks) {}

    public record RunView(
            ReportService.RunReport report,
            JobSummaryQueries.JobSummary job,
            @Nullable JobLag lag,
            @Nullable TaskState state,
            @Nullable String where,
            String filterQuery,
            Page<TaskQueries.TaskSummary> tasks) {
        /** Returns the tree, and then any step that only an earlier definition of the run had. */
        public List<StepRow> listStepRows() {
            Map<String, StepStatisticsQueries.StepStatistics> countsByStep = report.steps().stream()
                    .collect(Collectors.toMap(StepStatisticsQueries.StepStatistics::step, step -> step));
            Stream<ReportService.StepNode> removedSteps = countsByStep.keySet().stream()
                    .filter(step ->
                            report.tree().stream().noneMatch(node -> node.step().equals(step)))
                    .map(step -> new ReportService.StepNode(step, 0, false, false));
            return Stream.concat(report.tree().stream(), removedSteps)
                    .map(node -> new StepRow(
                            node,
                            countsByStep.get(node.step()),
                            report.fanIns().stream()
                                    .filter(fanIns -> fanIns.step().equals(node.step()))
                                    .mapToLong(FanInQueries.FanInCounts::waiting)
                                    .sum()))
                    .toList();
        }

        public long countBlockedFanIns() {
            return report.fanIns().stream()
                    .mapToLong(FanInQueries.FanInCounts::blocked)
                    .sum();
        }

        public boolean hasUngroupedFailures() {
            return report.failures().size() == ReportService.MAX_FAILURE_GROUPS
                    || report.failures().stream()
                                    .mapToLong(TaskQueries.FailureGroup::count)
                                    .sum()
                            >= ConsoleContext.MAX_GROUPED_FAILURES;
        }

        public boolean hasSampledTimes() {
            return report.run().total() > StepStatisticsQueries.DURATION_SAMPLE_SIZE;
        }
    }

    /** {@code fields} maps each field's name to its submitted value. */
    public record EnqueueForm(
            String job,
            ZoneId zone,
            UnaryOperator<String> fields,
            @Nullable String error) {}

    /** The form of a run or a backfill. {@code fields} maps each field's name to its submitted or default value. */
    public record RunForm(
            JobDefinition job,
            Map<String, String> fields,
            @Nullable BackfillSummary latestBackfill,
            @Nullable BackfillSummary preview,
            @Nullable String error) {
        public String getField(String name) {
            return fields.getOrDefault(name, "");
        }

        /** Returns the first 200 fire times of the latest backfill, with the active and failed ones first. */
        public List<BackfillSummary.FireTime> listNotableRuns() {
            return requireNonNull(latestBackfill).runs().stream()
                    .sorted(Comparator.comparing(
                            run -> !List.of("running", "failed").contains(run.state())))
                    .limit(200)
                    .toList();
        }
    }

    /** A row of a run's step table. {@code counts} is null if the step has no task. */
    public record StepRow(
            ReportService.StepNode node, StepStatisticsQueries.@Nullable StepStatistics counts, long waitingCount) {}

    public record WorkerView(WorkerRepository.Heartbeat heartbeat, Map<String, List<Integer>> partitions) {}

    /** The submitted replay form, with its preview or its validation error. */
    public record ReplayForm(
            String job,
            ZoneId zone,
            Map<String, String> fields,
            @Nullable ReplaySelection selection,
            ReplayService.@Nullable Replay preview,
            @Nullable String error) {
        static final List<String> FIELD_NAMES = List.of("partition", "since", "until", "from_offset", "to_offset");

        /** Returns the resolved times in the job's zone, or an empty string for a range of offsets. */
        public String describeTimes() {
            return selection instanceof ReplaySelection.Times times
                    ? "Messages from " + ValueFormatter.formatTime(times.since(), zone) + " until "
                            + (times.until() == null ? "now" : ValueFormatter.formatTime(times.until(), zone)) + "."
                    : "";
        }

        /** Serializes the previewed ranges for the confirmation's form. */
        public String formatRanges() {
            return requireNonNull(preview).ranges().stream()
                    .map(range -> range.partition() + "-" + range.from() + "-" + range.to())
                    .collect(Collectors.joining("_"));
        }

        static List<OffsetRange> parseRanges(String text) {
            return Stream.of(text.split("_", -1))
                    .map(range -> {
                        if (!range.matches("\\d{1,9}-\\d{1,18}-\\d{1,18}")) {
                            throw new BadInputException("the previewed ranges are malformed; preview again");
                        }
                        String[] numbers = range.split("-", -1);
                        return new OffsetRange(
                                Integer.parseInt(numbers[0]), Long.parseLong(numbers[1]), Long.parseLong(numbers[2]));
                    })
                    .toList();
        }

        public String getField(String name) {
            return fields.getOrDefault(name, "");
        }
    }

    public record ErrorView(int status, String message) {}
}
