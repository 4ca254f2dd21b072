package dev.fanout.worker.internal.dispatch;

import java.time.Duration;
import java.util.OptionalLong;

/**
 * Tracks whether partition ownership is confirmed. It becomes unconfirmed when Kafka does not respond or after a
 * process pause, because other workers may have run the tasks meanwhile. A successful offset commit confirms it.
 */
final class PartitionOwnershipGuard {
    /** Well below the session timeout, after which the group removes a member that sends no heartbeats. */
    private static final long MAX_PROCESS_PAUSE_NANOS = Duration.ofSeconds(2).toNanos();

    /** Less than any usual session timeout, after which the partitions are another worker's. */
    private static final long COMMIT_RESPONSE_TIMEOUT_NANOS =
            Duration.ofSeconds(5).toNanos();

    private OptionalLong commitPendingSinceNanos = OptionalLong.empty();
    private OptionalLong lastHeartbeatNanos = OptionalLong.empty();
    private OptionalLong unconfirmedSinceNanos = OptionalLong.empty();

    /** Called several times per second, so that a gap between calls indicates a process pause. */
    void recordHeartbeat(long nowNanos) {
        if (wasProcessPaused(nowNanos)) {
            markUnconfirmed(nowNanos);
        }
        lastHeartbeatNanos = OptionalLong.of(nowNanos);
    }

    /** Records that a commit request has been sent. */
    void recordCommitRequest(long nowNanos) {
        commitPendingSinceNanos = OptionalLong.of(commitPendingSinceNanos.orElse(nowNanos));
    }

    /** Marks ownership unconfirmed if a commit has timed out. Call it after pending responses have been processed. */
    void checkCommitTimeout(long nowNanos) {
        commitPendingSinceNanos.stream()
                .filter(since -> nowNanos - since > COMMIT_RESPONSE_TIMEOUT_NANOS)
                .forEach(this::markUnconfirmed);
    }

    /** Records that Kafka has responded to a commit, whether it accepted or rejected it. */
    void recordCommitResponse() {
        commitPendingSinceNanos = OptionalLong.empty();
    }

    private void markUnconfirmed(long sinceNanos) {
        if (!isMarkedUnconfirmed() || sinceNanos - unconfirmedSinceNanos.getAsLong() > 0) {
            unconfirmedSinceNanos = OptionalLong.of(sinceNanos);
        }
    }

    /**
     * Confirms ownership, unless the commit sent at {@code requestNanos} predates the unconfirmed state.
     */
    void confirmOwnership(long requestNanos) {
        recordCommitResponse();
        if (isMarkedUnconfirmed() && requestNanos - unconfirmedSinceNanos.getAsLong() >= 0) {
            unconfirmedSinceNanos = OptionalLong.empty();
        }
    }

    boolean isMarkedUnconfirmed() {
        return unconfirmedSinceNanos.isPresent();
    }

    /** Returns false immediately after a process pause, even before the next heartbeat detects the pause. */
    boolean isOwnershipConfirmed(long nowNanos) {
        return !isMarkedUnconfirmed() && !wasProcessPaused(nowNanos);
    }

    private boolean wasProcessPaused(long nowNanos) {
        return lastHeartbeatNanos.isPresent() && nowNanos - lastHeartbeatNanos.getAsLong() > MAX_PROCESS_PAUSE_NANOS;
    }
}
