package dev.fanout.producer.internal.topic;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.UnreachableException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.kafka.ForeignTopicException;
import dev.fanout.internal.kafka.Installation;
import dev.fanout.internal.kafka.KafkaAdminClient;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.internal.kafka.OperationDeniedException;
import dev.fanout.internal.kafka.TopicOwnershipGuard;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Jobs' topics and consumer groups, through Kafka's admin client. Thread-safe. */
public final class TopicAdmin implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(TopicAdmin.class);
    private static final int MAX_VISIBILITY_CHECKS = 200;

    /** Task messages have no key, so they cannot be compacted; a replay by time must not depend on a relay's clock. */
    private static final Map<String, String> TOPIC_CONFIGS =
            Map.of("cleanup.policy", "delete", "message.timestamp.type", "LogAppendTime");

    /** A feed keeps every change for a week, and the last change of each key for ever. */
    private static final Map<String, String> FEED_TOPIC_CONFIGS = Map.of(
            "cleanup.policy",
            "compact",
            "min.compaction.lag.ms",
            String.valueOf(Duration.ofDays(7).toMillis()));

    /** A job's topic. Its id changes if it is deleted and recreated. */
    public record Topic(String name, String id, int partitionCount, boolean hasAllLeaders) {
        public TopicPartition toTopicPartition(int index) {
            return new TopicPartition(name, index);
        }

        public List<TopicPartition> listTopicPartitions() {
            return IntStream.range(0, partitionCount)
                    .mapToObj(this::toTopicPartition)
                    .toList();
        }
    }

    /** A worker in a job's group. */
    public record Member(String worker, List<Integer> partitions) {}

    private final KafkaClientFactory clientFactory;

    /** Topics to which this client may not add partitions. */
    private final Set<String> fixedSizeTopics = ConcurrentHashMap.newKeySet();

    private final KafkaAdminClient adminClient;

    private final Installation installation;
    private final TopicOwnershipGuard ownershipGuard;

    public TopicAdmin(KafkaClientFactory clientFactory, Installation installation) {
        this.clientFactory = clientFactory;
        this.installation = installation;
        this.adminClient = new KafkaAdminClient(clientFactory);
        this.ownershipGuard = new TopicOwnershipGuard(adminClient, installation, Duration.ofSeconds(10));
    }

    public String getTopicName(String job) {
        return installation.getTopicName(job);
    }

    /** Throws a {@link ForeignTopicException} if another installation uses the topic of {@code job}. */
    public void requireOwnership(String job) {
        ownershipGuard.requireOwnership(job);
    }

    public KafkaClientFactory getClientFactory() {
        return clientFactory;
    }

    /** Throws with a one-line message that names the cause if Kafka does not respond. */
    public void ping() {
        adminClient.ping();
    }

    public Optional<Topic> findTopic(String job) {
        return describeTopic(getTopicName(job));
    }

    /** Returns the transactional id of the producer of a change feed. It has the topic prefix, for Kafka's ACLs. */
    public String getTransactionalId(String topic) {
        return installation.topicPrefix() + topic + "." + installation.ownerId();
    }

    /** Creates the topic of a change feed if it does not exist. */
    public void ensureFeedTopic(String name) {
        try {
            if (describeTopic(name).isEmpty()) {
                createTopic(name, Optional.empty(), FEED_TOPIC_CONFIGS);
            }
        } catch (TopicExistsException e) {
            log.debug("{} exists, but is not visible in the metadata yet", name, e);
        }
    }

    private void createTopic(String name, Optional<Integer> partitionCount, Map<String, String> configs) {
        adminClient.execute(
                "create the topic " + name,
                admin -> admin.createTopics(
                                List.of(new NewTopic(name, partitionCount, Optional.empty()).configs(configs)))
                        .all());
    }

    private Optional<Topic> describeTopic(String name) {
        try {
            TopicDescription topic = adminClient.execute(
                    "describe the topic " + name,
                    admin -> requireNonNull(admin.describeTopics(List.of(name))
                            .topicNameValues()
                            .get(name)));
            return Optional.of(new Topic(
                    name,
                    topic.topicId().toString(),
                    topic.partitions().size(),
                    topic.partitions().stream()
                            .allMatch(partition -> partition.leader() != null
                                    && !partition.leader().isEmpty())));
        } catch (UnknownTopicOrPartitionException e) {
            return Optional.empty();
        }
    }

    /** Returns the job's topic, after creating it or, if that is permitted, adding the partitions that it lacks. */
    public Topic ensureTopic(JobDefinition job) {
        requireOwnership(job.name());
        String name = getTopicName(job.name());
        for (int attempt = 0; attempt < MAX_VISIBILITY_CHECKS; attempt++) {
            Optional<Topic> topic = findTopic(job.name());
            if (topic.isPresent()
                    && (topic.get().partitionCount() >= job.partitions() || fixedSizeTopics.contains(name))) {
                return topic.get();
            }
            try {
                if (topic.isEmpty()) {
                    createTopic(name, Optional.of(job.partitions()), TOPIC_CONFIGS);
                } else {
                    addPartitions(topic.get(), job.partitions());
                }
            } catch (TopicExistsException | InvalidPartitionsException e) {
                log.debug("{} exists, but is not visible in the metadata yet", name, e);
            }
            Threads.sleep(Duration.ofMillis(20));
        }
        throw new UnreachableException(
                "Kafka does not show the topic " + name + " with " + job.partitions() + " partitions", null);
    }

    private void addPartitions(Topic topic, int partitionCount) {
        try {
            adminClient.execute(
                    "add partitions to " + topic.name(),
                    admin -> admin.createPartitions(Map.of(topic.name(), NewPartitions.increaseTo(partitionCount)))
                            .all());
        } catch (OperationDeniedException e) {
            if (fixedSizeTopics.add(topic.name())) {
                log.warn(
                        "{}; using its {} partitions instead of {}",
                        e.getMessage(),
                        topic.partitionCount(),
                        partitionCount);
            }
        }
    }

    /** The group's committed offsets. A partition that has none is left out. */
    public Map<Integer, OffsetAndMetadata> fetchCommits(Topic topic) {
        return adminClient.fetchCommits(topic.name());
    }

    /** Returns committed offsets indexed by partition; -1 where the group has no offset. */
    public List<Long> fetchCommittedOffsets(Topic topic) {
        Map<Integer, OffsetAndMetadata> committed = fetchCommits(topic);
        return IntStream.range(0, topic.partitionCount())
                .mapToObj(partition -> Optional.ofNullable(committed.get(partition))
                        .map(OffsetAndMetadata::offset)
                        .orElse(-1L))
                .toList();
    }

    /** Returns offsets indexed by partition; -1 where no record is at or after the timestamp in {@code offsetSpec}. */
    public List<Long> listOffsets(Topic topic, OffsetSpec offsetSpec) {
        var offsetsByPartition = adminClient.execute(
                "list the offsets of " + topic.name(),
                admin -> admin.listOffsets(topic.listTopicPartitions().stream()
                                .collect(Collectors.toMap(partition -> partition, partition -> offsetSpec)))
                        .all());
        return topic.listTopicPartitions().stream()
                .map(partition ->
                        requireNonNull(offsetsByPartition.get(partition)).offset())
                .toList();
    }

    public List<Member> listMembers(String job) {
        return adminClient.listMembers(getTopicName(job)).stream()
                .map(member -> new Member(
                        Installation.removeOwnerId(member.clientId()),
                        member.assignment().topicPartitions().stream()
                                .map(TopicPartition::partition)
                                .sorted()
                                .toList()))
                .sorted(Comparator.comparing(Member::worker))
                .toList();
    }

    /**
     * Waits up to five seconds for the workers to leave the group. If one remains, Kafka deletes the group once it is
     * empty.
     */
    public void deleteGroupAndTopic(String job) {
        requireOwnership(job);
        String name = getTopicName(job);
        for (int attempt = 0;
                attempt < MAX_VISIBILITY_CHECKS && !listMembers(job).isEmpty();
                attempt++) {
            Threads.sleep(Duration.ofMillis(25));
        }
        if (findTopic(job).isPresent()) {
            adminClient.execute(
                    "delete the topic " + name,
                    admin -> admin.deleteTopics(List.of(name)).all());
        }
        try {
            adminClient.execute(
                    "delete the group " + name,
                    admin -> admin.deleteConsumerGroups(List.of(name)).all());
        } catch (GroupIdNotFoundException | GroupNotEmptyException e) {
            log.debug("The group {} was not deleted", name, e);
        }
    }

    /** Returns the topic's {@code retention.ms}, or empty if retention is unlimited. */
    public Optional<Duration> fetchRetention(Topic topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
        long millis = Long.parseLong(adminClient
                .execute(
                        "describe the configuration of " + topic.name(),
                        admin -> requireNonNull(admin.describeConfigs(List.of(resource))
                                .values()
                                .get(resource)))
                .get("retention.ms")
                .value());
        return millis < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(millis));
    }

    @Override
    public void close() {
        adminClient.close();
    }
}
