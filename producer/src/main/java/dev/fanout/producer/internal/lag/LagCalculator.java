package dev.fanout.producer.internal.lag;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.kafka.ForeignTopicException;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.outbox.ChangeFeedRepository;
import dev.fanout.store.report.BacklogQueries;
import dev.fanout.store.report.ProgressSampleRepository;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;

/** Measures lag from Kafka and the database only, so that it is accurate even when no worker is running. */
public final class LagCalculator {
    private static final Duration RATE_WINDOW = Duration.ofMinutes(1);
    private static final Duration MIN_TREND_WINDOW = Duration.ofSeconds(10);

    /** Offsets indexed by partition. A committed offset is negative if the partition has no commit. */
    private record Offsets(List<Long> committed, List<Long> startOffsets, List<Long> endOffsets) {
        boolean hasCommit(int partition) {
            return committed.get(partition) >= 0;
        }

        long getPosition(int partition) {
            return (hasCommit(partition) ? committed : startOffsets).get(partition);
        }

        long getLag(int partition) {
            return Math.max(0, endOffsets.get(partition) - getPosition(partition));
        }
    }

    private final Database database;
    private final JobRegistry jobRegistry;
    private final TopicAdmin topicAdmin;

    public LagCalculator(Database database, JobRegistry jobRegistry, TopicAdmin topicAdmin) {
        this.database = database;
        this.jobRegistry = jobRegistry;
        this.topicAdmin = topicAdmin;
    }

    /** Records a progress sample of {@code job}, for later rate calculations and for its chart. */
    public void recordSample(String job) {
        Offsets offsets = fetchOffsets(topicAdmin.findTopic(job), 0);
        long lag = IntStream.range(0, offsets.endOffsets().size())
                .mapToLong(offsets::getLag)
                .sum();
        database.execute(sql -> ProgressSampleRepository.recordSample(sql, job, offsets.committed(), lag));
    }

    /** If {@code topic} is empty, returns the offsets of {@code partitions} empty partitions. */
    private Offsets fetchOffsets(Optional<TopicAdmin.Topic> topic, int partitions) {
        List<Long> zeros = Collections.nCopies(partitions, 0L);
        return topic.map(existingTopic -> new Offsets(
                        topicAdmin.fetchCommittedOffsets(existingTopic),
                        topicAdmin.listOffsets(existingTopic, OffsetSpec.earliest()),
                        topicAdmin.listOffsets(existingTopic, OffsetSpec.latest())))
                .orElse(new Offsets(Collections.nCopies(partitions, -1L), zeros, zeros));
    }

    public JobLag measureLag(String name) {
        JobDefinition job = jobRegistry.getCurrentDefinition(name);
        Optional<TopicAdmin.Topic> topic = topicAdmin.findTopic(name);
        List<TopicAdmin.Member> members = topicAdmin.listMembers(name);
        Optional<ProgressSampleRepository.Sample> baselineSample = database.query(
                        sql -> ProgressSampleRepository.findOldestSample(sql, name, RATE_WINDOW))
                .filter(sample -> sample.age().toMillis() >= 500);
        int count = topic.map(TopicAdmin.Topic::partitionCount).orElse(job.partitions());
        List<BacklogQueries.PartitionBacklog> backlogs =
                database.query(sql -> BacklogQueries.listPartitionBacklogs(sql, name, count));
        List<JobLag.PartitionLag> partitions = computePartitionLags(topic, count, members, backlogs, baselineSample);
        List<JobLag.WorkerLag> workers = members.stream()
                .map(member -> computeWorkerLag(member, partitions))
                .toList();
        JobLag.Metrics total = JobLag.Metrics.sum(
                        partitions.stream().map(JobLag.PartitionLag::metrics).toList())
                .withRate(baselineSample
                        .map(baseline -> computeRatePerSecond(baseline.finishedSince(), baseline))
                        .orElse(0.0));
        BacklogQueries.Intake intake = database.query(sql -> BacklogQueries.getIntake(sql, name));
        List<Restriction> restrictions = database.query(sql -> WorkerRepository.listRestrictions(sql, name));
        JobHealthEvaluator.Evaluation evaluation = JobHealthEvaluator.evaluate(new HealthIndicators(
                database.query(sql -> BacklogQueries.getJobActivity(sql, name, JobHealthEvaluator.STALL_THRESHOLD)),
                total,
                findMaxDuration(backlogs.stream().map(BacklogQueries.PartitionBacklog::oldestUnpublishedAge)),
                intake.oldestAge(),
                workers,
                count,
                database.query(sql -> WorkerRepository.listJobReports(sql, name, JobHealthEvaluator.STALL_THRESHOLD)),
                job.listHandlerNames(),
                baselineSample
                        .filter(sample -> sample.age().compareTo(MIN_TREND_WINDOW) > 0)
                        .map(ProgressSampleRepository.Sample::pending),
                findServerStall(name),
                restrictions,
                database.query(sql -> ChangeFeedRepository.findBacklog(sql, name, List.of()))));
        return new JobLag(
                name,
                evaluation.health(),
                evaluation.reason(),
                evaluation.cause(),
                total.addIntake(intake),
                intake.scheduledCount(),
                intake.keyWaitCount(),
                restrictions,
                partitions,
                workers);
    }

    private Optional<Stall> findServerStall(String job) {
        try {
            topicAdmin.requireOwnership(job);
        } catch (ForeignTopicException e) {
            return Optional.of(new Stall(StallCause.TOPIC, String.valueOf(e.getMessage())));
        }
        return database.isReadOnly()
                ? Optional.of(new Stall(StallCause.DATABASE, "the database is read-only"))
                : Optional.empty();
    }

    private List<JobLag.PartitionLag> computePartitionLags(
            Optional<TopicAdmin.Topic> topic,
            int count,
            List<TopicAdmin.Member> members,
            List<BacklogQueries.PartitionBacklog> backlogs,
            Optional<ProgressSampleRepository.Sample> baselineSample) {
        Offsets offsets = fetchOffsets(topic, count);
        Map<Integer, String> owners = new HashMap<>();
        members.forEach(member -> member.partitions().forEach(partition -> owners.put(partition, member.worker())));
        Map<Integer, List<BacklogQueries.PartitionBacklog>> backlogsByPartition =
                backlogs.stream().collect(Collectors.groupingBy(backlog -> backlog.partition() % count));
        return IntStream.range(0, count)
                .mapToObj(partition -> {
                    long position = offsets.getPosition(partition);
                    double rate = baselineSample
                            .map(baseline -> computeRatePerSecond(
                                    position
                                            - Math.max(
                                                    baseline.getOffset(partition),
                                                    offsets.startOffsets().get(partition)),
                                    baseline))
                            .orElse(0.0);
                    List<BacklogQueries.PartitionBacklog> matching =
                            backlogsByPartition.getOrDefault(partition, List.of());
                    JobLag.Metrics metrics = JobLag.Metrics.of(
                            offsets.getLag(partition),
                            matching.stream()
                                    .mapToLong(BacklogQueries.PartitionBacklog::pending)
                                    .sum(),
                            matching.stream()
                                    .mapToLong(BacklogQueries.PartitionBacklog::notDue)
                                    .sum(),
                            rate,
                            (double) findMaxDuration(matching.stream().map(BacklogQueries.PartitionBacklog::oldestAge))
                                            .toMillis()
                                    / 1000);
                    return new JobLag.PartitionLag(
                            partition,
                            owners.get(partition),
                            offsets.hasCommit(partition) ? position : null,
                            offsets.endOffsets().get(partition),
                            metrics);
                })
                .toList();
    }

    private static JobLag.WorkerLag computeWorkerLag(TopicAdmin.Member member, List<JobLag.PartitionLag> partitions) {
        List<JobLag.Metrics> matching = partitions.stream()
                .filter(partition -> member.partitions().contains(partition.partition()))
                .map(JobLag.PartitionLag::metrics)
                .toList();
        return new JobLag.WorkerLag(member.worker(), member.partitions(), JobLag.Metrics.sum(matching));
    }

    private static double computeRatePerSecond(long count, ProgressSampleRepository.Sample baseline) {
        return (double) Math.max(0, count) * 1000 / (double) baseline.age().toMillis();
    }

    private static Duration findMaxDuration(Stream<Duration> durations) {
        return durations.max(Comparator.naturalOrder()).orElse(Duration.ZERO);
    }
}
