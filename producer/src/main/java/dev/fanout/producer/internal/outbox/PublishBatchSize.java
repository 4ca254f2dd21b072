package dev.fanout.producer.internal.outbox;

import java.time.Duration;

/**
 * The number of messages that the relay sends in one transaction. It shrinks until a send fits within a broker's quota
 * and the producer's timeout. Not thread-safe.
 */
final class PublishBatchSize {
    private static final int MAX_SIZE = 20_000;
    private static final int MIN_SIZE = 20;

    /** Other jobs' messages wait for each send. */
    private static final Duration MAX_SEND_TIME = Duration.ofSeconds(2);

    private int size = MAX_SIZE;

    int getSize() {
        return size;
    }

    void recordSuccess(Duration sendTime) {
        size = sendTime.compareTo(MAX_SEND_TIME) > 0 ? Math.max(MIN_SIZE, size / 2) : Math.min(MAX_SIZE, size * 2);
    }

    void recordFailure() {
        size = Math.max(MIN_SIZE, size / 8);
    }
}
