package dev.fanout.worker.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PartitionOwnershipGuardTest {
    private static final long SECOND = 1_000_000_000;

    private final PartitionOwnershipGuard guard = new PartitionOwnershipGuard();

    @Test
    void regularHeartbeatsKeepOwnershipConfirmed() {
        for (long now = 0; now < 60 * SECOND; now += SECOND / 10) {
            guard.recordHeartbeat(now);
            assertThat(guard.isOwnershipConfirmed(now + SECOND)).isTrue();
        }
    }

    @Test
    void commitTimeoutLeavesOwnershipUnconfirmedUntilCommitSucceeds() {
        guard.recordCommitRequest(0);
        guard.recordCommitRequest(4 * SECOND);
        guard.checkCommitTimeout(4 * SECOND);
        assertThat(guard.isMarkedUnconfirmed()).isFalse();

        guard.checkCommitTimeout(6 * SECOND);
        guard.recordCommitResponse();
        assertThat(guard.isMarkedUnconfirmed()).isTrue();

        guard.confirmOwnership(7 * SECOND);
        guard.checkCommitTimeout(20 * SECOND);
        assertThat(guard.isMarkedUnconfirmed()).isFalse();
    }

    @Test
    void onlyCommitSentAfterProcessPauseConfirmsOwnership() {
        guard.recordHeartbeat(0);
        assertThat(guard.isOwnershipConfirmed(30 * SECOND))
                .as("before a heartbeat detects the process pause")
                .isFalse();

        guard.recordCommitRequest(0);
        guard.recordHeartbeat(30 * SECOND);
        guard.checkCommitTimeout(30 * SECOND);
        guard.confirmOwnership(SECOND / 20);
        assertThat(guard.isOwnershipConfirmed(30 * SECOND)).isFalse();

        guard.confirmOwnership(30 * SECOND);
        assertThat(guard.isOwnershipConfirmed(30 * SECOND)).isTrue();
    }
}
