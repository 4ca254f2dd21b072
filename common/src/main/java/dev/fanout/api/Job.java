package dev.fanout.api;

import java.io.Serializable;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job that is defined in Java. It has the same definition as a job file, so every command and page works with it. Immutable.
 *
 * <pre>{@code
 * Job<Order> invoices = Job.queue("invoices", Order.class)
 *         .handler((order, task) -> billing.bill(order))
 *         .attempts(5)
 *         .concurrencyPerKey(1, Order::account)
 *         .build();
 * }</pre>
 *
 * <p>Pass the job to a scheduler, and its {@link #handlers} to a worker.
 *
 * @param <P> the type of a queue's payloads, and otherwise {@link Void}
 */
public final class Job<P> {
    /**
     * Processes one row.
     *
     * @param <T> the row's type
     */
    @FunctionalInterface
    public interface Processor<T> {
        /** Runs one task. Exceptions have the same meaning as in {@link Handler#handle}. */
        void process(T row, Task task) throws Exception;
    }

    /**
     * Produces the rows of a job's first step.
     *
     * @param <R> the rows' type
     */
    @FunctionalInterface
    public interface Source<R> {
        /** Runs the first task of a run. The next step runs once for each returned row. */
        Iterable<? extends R> listRows(Task task) throws Exception;
    }

    /**
     * Turns one row into several.
     *
     * @param <T> the input's type
     * @param <R> the output's type
     */
    @FunctionalInterface
    public interface Expander<T, R> {
        /** Runs one task. The next step runs once for each returned row. */
        Iterable<? extends R> listRows(T row, Task task) throws Exception;
    }

    /**
     * A reference to the accessor of a property, such as {@code Order::account}. It is never called: it names the
     * property, so that any scheduler can read the key from the JSON.
     *
     * @param <T> the type that has the property
     */
    @FunctionalInterface
    public interface Accessor<T> extends Serializable {
        /** Returns the property's value. */
        @Nullable
        Object get(T row);
    }

    private final JobDraft draft;
    private final PayloadCodec codec;

    Job(JobDraft draft, PayloadCodec codec) {
        this.draft = draft;
        this.codec = codec;
    }

    /** Starts a job that takes single tasks. Its first step is named {@code payload}. */
    public static <P> JobBuilder<P, P> queue(String name, Class<P> payloadType) {
        return new JobBuilder<>(JobDraft.ofQueue(name, payloadType));
    }

    /** As {@link #queue(String, Class)}, for a generic type such as {@code List<Order>}. */
    public static <P> JobBuilder<P, P> queueOfType(String name, Type payloadType) {
        return new JobBuilder<>(JobDraft.ofQueue(name, payloadType));
    }

    /** Starts a job that runs on the cron {@code schedule}. */
    public static JobBuilder<Void, Void> scheduled(String name, String schedule) {
        return new JobBuilder<>(JobDraft.of(name).withJobSetting("schedule", schedule));
    }

    /** Starts a job that runs only when an application or an operator starts it. */
    public static JobBuilder<Void, Void> manual(String name) {
        return new JobBuilder<>(JobDraft.of(name));
    }

    /** Returns the job's name. */
    public String name() {
        return draft.name();
    }

    /** Returns a copy that converts payloads and rows with {@code newCodec}, which clients must use too. */
    public Job<P> withCodec(PayloadCodec newCodec) {
        return new Job<>(draft, newCodec);
    }

    /** Returns the handlers of the job's steps. Each is named {@code JOB.STEP}. */
    public List<Handler> handlers() {
        return draft.createHandlers(codec);
    }

    /** Returns the definition, as the text of a job file. */
    public String toYaml() {
        return draft.formatYaml(codec);
    }
}
