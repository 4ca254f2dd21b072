package dev.fanout.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.CommitCallback;
import dev.fanout.api.Handler;
import dev.fanout.api.Task;
import dev.fanout.spring.transaction.TransactionBridge;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Runs a handler in an observation that continues the enqueuing trace, and binds the connection of its callbacks. */
record SpringHandler(Handler delegate, TransactionBridge transactions, ObservationRegistry observations)
        implements Handler {
    @Override
    public String name() {
        return delegate.name();
    }

    @Override
    public List<?> handle(Task task) throws Exception {
        ReceiverContext<Map<String, String>> context = new ReceiverContext<>(Map::get, Kind.CONSUMER);
        context.setCarrier(task.context());
        Observation.CheckedCallable<List<?>, Exception> call = () -> delegate.handle(new BoundTask(task, transactions));
        return requireNonNull(
                Observation.createNotStarted("fanout.task", () -> context, observations)
                        .contextualName(name())
                        .lowCardinalityKeyValue("handler", name())
                        .highCardinalityKeyValue("task", String.valueOf(task.id()))
                        .observeChecked(call),
                "the handler returned null; return List.of() for no rows");
    }

    private record BoundTask(Task task, TransactionBridge transactions) implements Task {
        @Override
        public void onCommit(CommitCallback callback) {
            task.onCommit(transactions.bindConnection(callback));
        }

        @Override
        public long id() {
            return task.id();
        }

        @Override
        public long runId() {
            return task.runId();
        }

        @Override
        public JsonNode params() {
            return task.params();
        }

        @Override
        public Map<String, String> context() {
            return task.context();
        }

        @Override
        public boolean isCancelled() {
            return task.isCancelled();
        }

        @Override
        public int attempt() {
            return task.attempt();
        }

        @Override
        public Instant scheduledTime() {
            return task.scheduledTime();
        }

        @Override
        public void reportProgress(long done, long total) {
            task.reportProgress(done, total);
        }

        @Override
        public JsonNode row(String step) {
            return task.row(step);
        }
    }
}
