package dev.fanout.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.internal.json.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A manually constructed {@link Task}, to test a handler without servers.
 *
 * <pre>{@code
 * List<?> rows = handler.handle(TestTask.create().withRow("line", new Line("7")).withAttempt(2));
 * }</pre>
 */
public final class TestTask implements Task {
    private final long id;
    private final int attempt;
    private final Instant scheduledTime;
    private final ObjectNode rows;
    private final ObjectNode params;
    private final List<CommitCallback> commitCallbacks = new ArrayList<>();
    private volatile TaskDetails.@Nullable Progress progress;
    private volatile boolean isCancelled;

    private TestTask(long id, int attempt, Instant scheduledTime, ObjectNode rows, ObjectNode params) {
        this.params = params;
        this.id = id;
        this.attempt = attempt;
        this.scheduledTime = scheduledTime;
        this.rows = rows;
    }

    /** Returns the first attempt at task 1, scheduled at the epoch, with no rows. */
    public static TestTask create() {
        return new TestTask(1, 1, Instant.EPOCH, Json.createObject(), Json.createObject());
    }

    /** Returns a copy in which {@code step} produced {@code row}, converted to JSON like a handler's rows. */
    public TestTask withRow(String step, Object row) {
        return new TestTask(id, attempt, scheduledTime, rows.deepCopy().set(step, Json.toTree(row)), params);
    }

    /** Returns a copy whose run has the parameter {@code name}. */
    public TestTask withParam(String name, Object value) {
        return new TestTask(id, attempt, scheduledTime, rows, params.deepCopy().set(name, Json.toTree(value)));
    }

    /** Returns a copy that is the task of an {@code after} step. */
    public TestTask withChildren(ChildCounts counts) {
        return withRow("children", counts);
    }

    /** Returns a copy with another id. */
    public TestTask withId(long id) {
        return new TestTask(id, attempt, scheduledTime, rows, params);
    }

    /** Returns a copy with another attempt number. */
    public TestTask withAttempt(int attempt) {
        return new TestTask(id, attempt, scheduledTime, rows, params);
    }

    /** Returns a copy with another scheduled time. */
    public TestTask withScheduledTime(Instant scheduledTime) {
        return new TestTask(id, attempt, scheduledTime, rows, params);
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public int attempt() {
        return attempt;
    }

    @Override
    public Instant scheduledTime() {
        return scheduledTime;
    }

    @Override
    public JsonNode row(String step) {
        if (!rows.has(step)) {
            throw new GiveUpException("no earlier step is named '" + step + "'; add it with withRow");
        }
        return rows.get(step);
    }

    /** Makes {@link #isCancelled} return true. */
    public void cancel() {
        isCancelled = true;
    }

    /** Returns the callbacks that the handler has registered, for the test to run on its own connection. */
    public List<CommitCallback> getCommitCallbacks() {
        return List.copyOf(commitCallbacks);
    }

    /** Returns the progress that the handler last reported. */
    public Optional<TaskDetails.Progress> findProgress() {
        return Optional.ofNullable(progress);
    }

    @Override
    public long runId() {
        return 1;
    }

    @Override
    public JsonNode params() {
        return params.deepCopy();
    }

    @Override
    public Map<String, String> context() {
        return Map.of();
    }

    @Override
    public void reportProgress(long done, long total) {
        progress = new TaskDetails.Progress(done, total);
    }

    @Override
    public boolean isCancelled() {
        return isCancelled;
    }

    @Override
    public void onCommit(CommitCallback callback) {
        commitCallbacks.add(callback);
    }
}
