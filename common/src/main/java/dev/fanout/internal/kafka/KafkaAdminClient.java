package dev.fanout.internal.kafka;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.UnreachableException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Makes blocking calls with Kafka's admin client. It connects on first use, so that operations that need only the
 * database work while Kafka is down. Thread-safe.
 */
public final class KafkaAdminClient implements AutoCloseable {
    /**
     * A call fails after this long if its connections are being refused or closed. A slow broker has the client's full
     * timeout.
     */
    private static final int REJECTED_CONNECTION_TIMEOUT_SECONDS = 5;

    private final KafkaClientFactory clientFactory;
    private @Nullable Admin admin;
    private boolean closed;

    public KafkaAdminClient(KafkaClientFactory clientFactory) {
        this.clientFactory = clientFactory;
    }

    private synchronized Admin getAdmin() {
        if (closed) {
            throw new UnreachableException("the connection to Kafka is closed", null);
        }
        if (admin == null) {
            admin = clientFactory.createAdmin();
        }
        return admin;
    }

    /** Returns the result of {@code call}. {@code operation} completes the sentence "Kafka's ACLs denied the request to". */
    public <T> T execute(String operation, Function<Admin, Future<T>> call) {
        Future<T> result = call.apply(getAdmin());
        try {
            if (!awaitOneSecond(result)) {
                awaitWhileConnected(result);
            }
            return clientFactory.await(result);
        } catch (UnreachableException e) {
            throw e.getCause() instanceof AuthorizationException cause
                    ? new OperationDeniedException(operation, cause)
                    : e;
        }
    }

    private void awaitWhileConnected(Future<?> result) {
        double initialCloseCount = countClosedConnections();
        for (int seconds = 2; !awaitOneSecond(result); seconds++) {
            if (seconds >= REJECTED_CONNECTION_TIMEOUT_SECONDS && countClosedConnections() > initialCloseCount + 1) {
                throw clientFactory.newNoResponseException(null);
            }
        }
    }

    /** Returns false if {@code result} is still pending and the thread is not interrupted. */
    private static boolean awaitOneSecond(Future<?> result) {
        try {
            result.get(1, TimeUnit.SECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return true;
        } catch (ExecutionException | TimeoutException e) {
            return result.isDone();
        }
    }

    private double countClosedConnections() {
        return streamMetricValues("connection-close-total")
                .mapToDouble(value -> (Double) value)
                .sum();
    }

    /** Returns the version of kafka-clients. */
    String getClientVersion() {
        return streamMetricValues("version").findFirst().orElse("").toString();
    }

    private Stream<Object> streamMetricValues(String name) {
        return getAdmin().metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals(name))
                .map(metric -> metric.metricValue());
    }

    /** Throws with a one-line message that names the cause if Kafka does not respond. */
    public void ping() {
        execute("describe the cluster", client -> client.describeCluster().clusterId());
    }

    /** Returns by partition the offsets that the group {@code name} has committed in the topic of the same name. */
    public Map<Integer, OffsetAndMetadata> fetchCommits(String name) {
        Map<Integer, OffsetAndMetadata> commits = new TreeMap<>();
        execute(
                        "describe the group " + name,
                        client -> client.listConsumerGroupOffsets(name).partitionsToOffsetAndMetadata())
                .forEach((partition, commit) -> {
                    if (commit != null && partition.topic().equals(name)) {
                        commits.put(partition.partition(), commit);
                    }
                });
        return commits;
    }

    public Collection<MemberDescription> listMembers(String group) {
        try {
            return execute(
                            "describe the group " + group,
                            client -> requireNonNull(client.describeConsumerGroups(List.of(group))
                                    .describedGroups()
                                    .get(group)))
                    .members();
        } catch (GroupIdNotFoundException e) {
            return List.of();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }
}
