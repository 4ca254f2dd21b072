package dev.fanout.producer.internal.outbox;

import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.outbox.OutboxRepository;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ensures that each job's topic exists, and reconciles the outbox entries that its group has committed past or whose
 * topic was deleted. This recovers from data loss in Kafka: a pending task with no unconsumed message is republished.
 */
public final class OutboxReconciler {
    private static final Logger log = LoggerFactory.getLogger(OutboxReconciler.class);
    private static final int PAGE_SIZE = 500;

    private final Database database;
    private final JobRegistry jobRegistry;
    private final TopicAdmin topicAdmin;

    public OutboxReconciler(Database database, JobRegistry jobRegistry, TopicAdmin topicAdmin) {
        this.database = database;
        this.jobRegistry = jobRegistry;
        this.topicAdmin = topicAdmin;
    }

    public void reconcileJob(String job) {
        database.execute(sql -> OutboxRepository.releaseEntriesWithAvailableHandler(sql, job));
        List<OutboxRepository.PublishedEntry> page = listPublishedEntries(job, 0);
        do {
            // Kafka is queried after the database, so that its offsets cover every entry in the page.
            TopicAdmin.Topic topic = topicAdmin.ensureTopic(jobRegistry.getCurrentDefinition(job));
            if (page.isEmpty()) {
                return;
            }
            List<Long> committedOffsets = topicAdmin.fetchCommittedOffsets(topic);
            List<Long> logEndOffsets = topicAdmin.listOffsets(topic, OffsetSpec.latest());
            List<Long> reconcilableIds = page.stream()
                    .filter(entry -> isConsumedOrLost(entry, topic.id(), committedOffsets, logEndOffsets))
                    .map(OutboxRepository.PublishedEntry::id)
                    .toList();
            if (reconcilableIds.isEmpty()) {
                // Later entries have higher offsets, so they can wait until the group has committed past this page.
                return;
            }
            reconcileEntries(job, reconcilableIds);
            page = listPublishedEntries(job, page.get(page.size() - 1).id());
        } while (!page.isEmpty());
    }

    private List<OutboxRepository.PublishedEntry> listPublishedEntries(String job, long afterId) {
        return database.query(sql -> OutboxRepository.listPublishedEntries(sql, job, afterId, PAGE_SIZE));
    }

    private void reconcileEntries(String job, List<Long> entryIds) {
        long lostTaskCount = database.query(sql -> OutboxRepository.reconcileEntries(sql, entryIds));
        if (lostTaskCount > 0) {
            log.warn("{} pending tasks of {} have no message left in Kafka; sending them again", lostTaskCount, job);
        }
    }

    /** Returns true if each partition of {@code entry} is either committed past or lost from the log. */
    private static boolean isConsumedOrLost(
            OutboxRepository.PublishedEntry entry,
            String topicId,
            List<Long> committedOffsets,
            List<Long> logEndOffsets) {
        List<Long> sentEndOffsets = entry.endOffsets();
        if (!entry.topicId().equals(topicId)) {
            return true;
        }
        if (sentEndOffsets.size() > committedOffsets.size()) {
            return false;
        }
        return IntStream.range(0, sentEndOffsets.size())
                .allMatch(partition -> sentEndOffsets.get(partition) == 0
                        || sentEndOffsets.get(partition) <= committedOffsets.get(partition)
                        || sentEndOffsets.get(partition) > logEndOffsets.get(partition));
    }
}
