package dev.fanout.worker.internal.dispatch;

import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.WorkerLimits;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One job's buffered tasks, by partition. Decides which partitions to fetch, and which offsets may be committed. */
final class TaskBuffer {
    private static final class PartitionState {
        int loadingCount;

        /** Tasks that are running or finished. A revocation waits for them. */
        int startedCount;

        /** How many more task starts to track: those tasks may have been running when the last owner crashed. */
        int crashTrackingCount;

        boolean isRevoked;
    }

    private final WorkerLimits limits;
    private final ReadyQueue readyQueue;
    private final OffsetTracker offsetTracker = new OffsetTracker();
    private final Map<Integer, PartitionState> partitions = new HashMap<>();
    private final List<InFlightTask> revokedTasks = new ArrayList<>();

    /** Started tasks that no longer belong to a partition. */
    private final Set<InFlightTask> leasedTasks = new LinkedHashSet<>();

    TaskBuffer(WorkerLimits limits, ReadyQueue readyQueue) {
        this.limits = limits;
        this.readyQueue = readyQueue;
    }

    int size() {
        return offsetTracker.size();
    }

    /** Returns true if {@code maxPollRecords} more messages would fit. */
    boolean hasCapacity() {
        return size() + limits.maxPollRecords() <= limits.getBufferCapacity();
    }

    /** Returns true if {@code partition} has fewer ready or loading tasks than its quota. Parked tasks are excluded. */
    boolean isBelowQuota(int partition, int assignedPartitionCount) {
        int quota = Math.max(1, limits.getBufferCapacity() / assignedPartitionCount - limits.maxPollRecords());
        return readyQueue.getReadyCount(partition) + getState(partition).loadingCount < quota;
    }

    Set<Long> listRunIds() {
        return offsetTracker.streamTasks().map(task -> task.getMessage().run()).collect(Collectors.toSet());
    }

    long getCommittableOffset(int partition, long position) {
        return offsetTracker.getCommittableOffset(partition, position);
    }

    /** Returns false for a duplicate of a buffered task. An urgent duplicate moves that task ahead. */
    boolean addPolledTask(InFlightTask task) {
        InFlightTask buffered = offsetTracker.add(task);
        boolean isNew = buffered.equals(task);
        getState(task.getPartition()).loadingCount += isNew ? 1 : 0;
        if (!isNew && task.isUrgent()) {
            readyQueue.promoteTask(buffered);
        }
        return isNew;
    }

    /** Returns how many more urgent tasks fit. They fill at most one poll's space, so other tasks are still fetched. */
    int getUrgentCapacity() {
        int maxUrgentCount = Math.max(limits.maxPollRecords(), 2 * limits.threads());
        return Math.min(limits.getBufferCapacity() - size(), maxUrgentCount - readyQueue.getUrgentCount());
    }

    /** A null {@code loadedTask} means that the message is stale, so it is released. */
    void completeLoading(InFlightTask task, @Nullable PendingTask loadedTask, long nowNanos) {
        getState(task.getPartition()).loadingCount--;
        if (loadedTask == null) {
            releaseTask(task);
        } else {
            task.markLoaded(loadedTask, nowNanos);
            readyQueue.add(task);
        }
    }

    InFlightTask startNextTask(long nowNanos) {
        InFlightTask task = readyQueue.takeNextTask(nowNanos);
        PartitionState partition = getState(task.getPartition());
        task.markRunning(task.getTask().crashCount() > 0 || partition.crashTrackingCount > 0);
        partition.crashTrackingCount = Math.max(0, partition.crashTrackingCount - 1);
        partition.startedCount++;
        return task;
    }

    /** Takes up to {@code maxCount} ready tasks to reassign. They count as started until they are released. */
    List<InFlightTask> takeReassignableTasks(int maxCount) {
        List<InFlightTask> tasks = readyQueue.takeLastTasks(maxCount, TaskBuffer::isReassignable);
        tasks.forEach(task -> getState(task.getPartition()).startedCount++);
        return tasks;
    }

    int countReassignableTasks() {
        return readyQueue.countReadyTasks(TaskBuffer::isReassignable);
    }

    private static boolean isReassignable(InFlightTask task) {
        return !task.getTask().isReassigned() && task.getTask().crashCount() == 0;
    }

    void parkTask(InFlightTask task, Deferral deferral, long nowNanos) {
        PartitionState partition = getState(task.getPartition());
        partition.crashTrackingCount += task.isCrashTracked() ? 1 : 0;
        partition.startedCount--;
        if (partition.isRevoked) {
            revokeTask(task);
        } else {
            readyQueue.parkTask(task, deferral, nowNanos);
        }
    }

    /** Keeps half of the buffer for tasks that can run. The evicted tasks count as started until they are released. */
    List<ReadyQueue.Eviction> evictParkedTasks(long nowNanos) {
        List<ReadyQueue.Eviction> evictions = readyQueue.evictParkedTasks(limits.getBufferCapacity() / 2, nowNanos);
        evictions.forEach(eviction -> getState(eviction.task().getPartition()).startedCount++);
        return evictions;
    }

    /** Takes the tasks that are parked for {@code reason}. They count as started until they are released. */
    List<InFlightTask> takeParkedTasks(DeferralReason reason) {
        List<InFlightTask> tasks = readyQueue.takeParkedTasks(reason);
        tasks.forEach(task -> getState(task.getPartition()).startedCount++);
        return tasks;
    }

    void releaseStoredTask(InFlightTask task) {
        if (isLeased(task)) {
            leasedTasks.remove(task);
            task.transitionTo(InFlightTask.State.RELEASED);
        } else {
            getState(task.getPartition()).startedCount--;
            releaseTask(task);
        }
    }

    /** Returns the tasks that a revocation waits for. */
    List<InFlightTask> listDrainingTasks() {
        return offsetTracker
                .streamTasks()
                .filter(task -> task.isStarted() && getState(task.getPartition()).isRevoked)
                .toList();
    }

    /** Lets the revocation and the offset commit pass those of {@code tasks} that are still started. */
    void markLeased(List<InFlightTask> tasks) {
        for (InFlightTask task : tasks) {
            if (task.isStarted()) {
                getState(task.getPartition()).startedCount--;
                offsetTracker.remove(task);
                leasedTasks.add(task);
            }
        }
    }

    boolean isLeased(InFlightTask task) {
        return !leasedTasks.isEmpty() && leasedTasks.contains(task);
    }

    List<InFlightTask> listLeasedTasks() {
        return List.copyOf(leasedTasks);
    }

    /** Discards the ready and parked tasks that match {@code filter}. Offset commits may advance past them. */
    void discardTasks(Predicate<InFlightTask> filter) {
        readyQueue.removeMatching(filter).forEach(this::releaseTask);
    }

    /**
     * First releases tasks that were parked after their partition was lost, so that their redelivered messages are not
     * dropped as duplicates.
     */
    void addPartitions(Set<Integer> assignedPartitions) {
        endRevocation();
        for (int partition : assignedPartitions) {
            getState(partition).isRevoked = false;
            getState(partition).crashTrackingCount = 2 * limits.threads();
        }
    }

    void beginRevocation(Set<Integer> revokedPartitions) {
        revokedPartitions.forEach(partition -> getState(partition).isRevoked = true);
        readyQueue
                .removeMatching(task -> revokedPartitions.contains(task.getPartition()))
                .forEach(this::revokeTask);
    }

    boolean isDrained() {
        return partitions.values().stream().noneMatch(partition -> partition.isRevoked && partition.startedCount > 0);
    }

    void endRevocation() {
        revokedTasks.forEach(this::releaseTask);
        revokedTasks.clear();
    }

    private void revokeTask(InFlightTask task) {
        task.transitionTo(InFlightTask.State.REVOKED);
        revokedTasks.add(task);
    }

    private void releaseTask(InFlightTask task) {
        task.transitionTo(InFlightTask.State.RELEASED);
        offsetTracker.remove(task);
    }

    private PartitionState getState(int partition) {
        return partitions.computeIfAbsent(partition, unused -> new PartitionState());
    }
}
