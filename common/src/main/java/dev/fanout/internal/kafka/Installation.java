package dev.fanout.internal.kafka;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * The identity of one Fanout database in Kafka.
 *
 * @param id the id in task messages, which a copy of the database shares
 * @param ownerId the id in offset commits and client ids, which a copy of the database does not share
 */
public record Installation(String id, String ownerId, String topicPrefix) {
    /** Every offset commit that a worker makes has metadata that starts with this. Format 1 added no owner id. */
    private static final String WORKER_METADATA = "fanout";

    private static final String OWNER_SEPARATOR = "@";

    /** Returns the name of a job's topic, and of its consumer group. */
    public String getTopicName(String job) {
        return topicPrefix + job;
    }

    public String getCommitMetadata() {
        return appendOwnerId(WORKER_METADATA);
    }

    /** Returns false for an operator's offset reset. */
    public static boolean isWorkerCommit(String metadata) {
        return removeOwnerId(metadata).equals(WORKER_METADATA);
    }

    public String appendOwnerId(String name) {
        return name + OWNER_SEPARATOR + ownerId;
    }

    public static String removeOwnerId(String text) {
        return text.split(OWNER_SEPARATOR, 2)[0];
    }

    static Optional<String> findOwnerId(String text) {
        return Stream.of(text.split(OWNER_SEPARATOR, 2))
                .skip(1)
                .filter(id -> id.matches("\\p{XDigit}{12}"))
                .findFirst();
    }
}
