package dev.fanout.bench.scenario;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.CallerThreads;
import dev.fanout.bench.workload.Results;
import dev.fanout.cli.output.Terminal;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.producer.Client;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Compares {@code enqueue} in a caller's transaction with a bare insert. No worker runs, so only the caller's cost is
 * measured.
 */
final class CallerTransactionBenchmark implements BenchmarkScenario {
    private static final int COMMIT_COUNT = 20_000;
    private static final int WARM_UP_ITERATIONS = 3;
    private static final int ITERATIONS = 7;

    private interface ConnectionCall {
        void call(Connection connection, int id) throws SQLException;
    }

    /** The two alternate, because the disk's speed varies. */
    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws SQLException {
        environment.executeQuery(
                "create table bare (id bigint generated always as identity primary key, payload text)");
        List<Double> ratios = new ArrayList<>();
        try (Client client = Client.connect(environment.getServers())) {
            client.define("{name: plain, steps: [{each: n, queue: true}, {each: stop, java: race}]}");
            for (int iteration = 0; iteration < WARM_UP_ITERATIONS + ITERATIONS; iteration++) {
                double bareRate = measureCommitRate(environment, CallerTransactionBenchmark::insertRow);
                double rate =
                        measureCommitRate(environment, (connection, id) -> client.enqueue(connection, "plain", id));
                Terminal.printStderr("iteration: %s, bare %s"
                        .formatted(ValueFormatter.formatRate(rate), ValueFormatter.formatRate(bareRate)));
                ratios.add(rate / bareRate);
            }
        }
        report.addMeasurement(
                "in the caller's transaction",
                "%.2f × a bare insert"
                        .formatted(Results.computeMedian(ratios.subList(WARM_UP_ITERATIONS, ratios.size()))));
    }

    private static void insertRow(Connection connection, int id) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("insert into bare (payload) values (?)")) {
            insert.setString(1, String.valueOf(id));
            insert.execute();
        }
    }

    private static double measureCommitRate(BenchmarkEnvironment environment, ConnectionCall call) throws SQLException {
        List<Connection> connections = new ArrayList<>();
        for (int i = 0; i < CallerThreads.THREAD_COUNT; i++) {
            connections.add(DriverManager.getConnection(environment.getJdbcUrl()));
            connections.get(i).setAutoCommit(false);
        }
        long startNanos = System.nanoTime();
        CallerThreads.callForEachId(COMMIT_COUNT, id -> {
            Connection connection = connections.get(id % CallerThreads.THREAD_COUNT);
            try {
                call.call(connection, id);
                connection.commit();
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
        double rate = COMMIT_COUNT * 1e9 / (double) (System.nanoTime() - startNanos);
        for (Connection connection : connections) {
            connection.close();
        }
        return rate;
    }
}
