package dev.fanout.spring;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Job;
import dev.fanout.producer.Client;
import dev.fanout.spring.transaction.TransactionBridge;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.SenderContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;

/**
 * Enqueues and cancels tasks in the current Spring transaction, or at once if there is none. Thread-safe. For every
 * other operation, inject {@link Client}.
 */
public final class Fanout {
    private final Client client;
    private final TransactionBridge transactions;
    private final ObservationRegistry observations;

    /** Creates the bean. The auto-configuration calls it. */
    public Fanout(Client client, DataSource dataSource, ObservationRegistry observations) {
        this.client = client;
        this.transactions = new TransactionBridge(dataSource);
        this.observations = observations;
    }

    /** Enqueues one task that is due now, and returns its id. */
    public long enqueue(String job, Object payload) {
        return enqueue(job, payload, EnqueueOptions.create());
    }

    /** Enqueues one task, and returns its id. See {@link Client#enqueue(String, Object, EnqueueOptions)}. */
    public long enqueue(String job, Object payload, EnqueueOptions options) {
        return observeEnqueue(
                job,
                addContext -> transactions.callInTransaction(
                        connection -> client.enqueue(connection, job, payload, addContext.apply(options)),
                        () -> client.enqueue(job, payload, addContext.apply(options))));
    }

    /** As {@link #enqueue(String, Object)}, with a payload of the job's type. */
    public <P> long enqueue(Job<P> job, P payload) {
        return enqueue(job.name(), payload);
    }

    /** As {@link #enqueue(String, Object, EnqueueOptions)}, with a payload of the job's type. */
    public <P> long enqueue(Job<P> job, P payload, EnqueueOptions options) {
        return enqueue(job.name(), payload, options);
    }

    /** Enqueues a task for each of {@code payloads}, and returns their ids in order. */
    public List<Long> enqueueAll(String job, Iterable<?> payloads) {
        return enqueueAll(job, payloads, payload -> EnqueueOptions.create());
    }

    /** As {@link #enqueueAll(String, Iterable)}, with each payload's options. */
    public <T> List<Long> enqueueAll(String job, Iterable<T> payloads, Function<? super T, EnqueueOptions> options) {
        return observeEnqueue(
                job,
                addContext -> transactions.callInTransaction(
                        connection -> client.enqueueAll(connection, job, payloads, options.andThen(addContext)),
                        () -> client.enqueueAll(job, payloads, options.andThen(addContext))));
    }

    /** Cancels a task, unless it has ended. */
    public void cancelTask(long id) {
        transactions.callInTransaction(
                connection -> {
                    client.cancelTask(connection, id);
                    return true;
                },
                () -> client.cancelTask(id));
    }

    /** Cancels the task with {@code key}, if there is one and it has not ended. */
    public void cancelTask(String job, String key) {
        transactions.callInTransaction(
                connection -> client.cancelTask(connection, job, key), () -> client.cancelTask(job, key));
    }

    /** {@code action} receives a function that adds the trace headers to a task's options. */
    private <T> T observeEnqueue(String job, Function<UnaryOperator<EnqueueOptions>, T> action) {
        Map<String, String> headers = new HashMap<>();
        SenderContext<Map<String, String>> context =
                new SenderContext<>((carrier, name, value) -> headers.put(name, value), Kind.PRODUCER);
        context.setCarrier(headers);
        Supplier<T> observedAction = () -> action.apply(options -> {
            Map<String, String> merged = new HashMap<>(headers);
            merged.putAll(options.context());
            return options.withContext(merged);
        });
        return requireNonNull(Observation.createNotStarted("fanout.enqueue", () -> context, observations)
                .contextualName(job + " enqueue")
                .lowCardinalityKeyValue("job_name", job)
                .observe(observedAction));
    }
}
