package dev.fanout.internal.kafka;

import dev.fanout.internal.time.NanoClock;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * Keeps an installation out of the topics of another. The owner is recorded in the offset commits and the client ids of
 * the topic's consumer group, so no further ACL is needed. Thread-safe.
 */
public final class TopicOwnershipGuard {
    private final KafkaAdminClient adminClient;
    private final Installation installation;
    private final Duration cacheTtl;
    private final Map<String, Long> checkedAtNanosByJob = new ConcurrentHashMap<>();
    private final Set<String> foreignJobs = ConcurrentHashMap.newKeySet();

    /** A successful check is not repeated within {@code cacheTtl}. */
    public TopicOwnershipGuard(KafkaAdminClient adminClient, Installation installation, Duration cacheTtl) {
        this.adminClient = adminClient;
        this.installation = installation;
        this.cacheTtl = cacheTtl;
    }

    /** Throws a {@link ForeignTopicException} unless the topic of {@code job} is this installation's or has no owner. */
    public void requireOwnership(String job) {
        Long checkedAtNanos = checkedAtNanosByJob.get(job);
        if (checkedAtNanos != null && !NanoClock.SYSTEM.hasElapsed(checkedAtNanos, cacheTtl)) {
            return;
        }
        String topic = installation.getTopicName(job);
        List<String> metadata = adminClient.fetchCommits(topic).values().stream()
                .map(OffsetAndMetadata::metadata)
                .toList();
        // An operator's offset reset erases the owner while its workers are stopped, which does not free the topic.
        boolean isForeign = findOwnerId(
                        metadata,
                        () -> adminClient.listMembers(topic).stream()
                                .map(MemberDescription::clientId)
                                .toList())
                .map(ownerId -> !ownerId.equals(installation.ownerId()))
                .orElse(foreignJobs.contains(job) && !metadata.isEmpty());
        if (isForeign) {
            foreignJobs.add(job);
            throw new ForeignTopicException(topic);
        }
        foreignJobs.remove(job);
        checkedAtNanosByJob.put(job, System.nanoTime());
    }

    /**
     * If two installations have joined at the same time, both select the same owner: that of the first partition's
     * commit, or else the least among the members.
     */
    static Optional<String> findOwnerId(List<String> metadataByPartition, Supplier<List<String>> clientIds) {
        return metadataByPartition.stream()
                .flatMap(metadata -> Installation.findOwnerId(metadata).stream())
                .findFirst()
                .or(() -> clientIds.get().stream()
                        .flatMap(clientId -> Installation.findOwnerId(clientId).stream())
                        .min(Comparator.naturalOrder()));
    }
}
