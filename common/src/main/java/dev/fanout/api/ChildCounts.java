package dev.fanout.api;

/**
 * The tasks below the row of an {@code after} step, on all branches and pages.
 *
 * @param total all of them
 * @param succeeded those that succeeded
 * @param skipped those that a {@code skip} ended
 * @param dead those that failed permanently; 0 unless the step continues on dead tasks
 * @param cancelled those that were cancelled; 0 unless the step continues on dead tasks
 */
public record ChildCounts(long total, long succeeded, long skipped, long dead, long cancelled) {}
