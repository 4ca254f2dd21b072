package example;

import dev.fanout.api.RunSummary;
import dev.fanout.api.Servers;
import dev.fanout.producer.Client;
import dev.fanout.producer.Scheduler;
import dev.fanout.worker.Worker;
import example.CheckLink.Link;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Checks the URLs that it is given. It needs FANOUT_KAFKA, and FANOUT_DB as a jdbc:postgresql: URL. */
public final class App {
    private static final String JOB = """
            name: check-links
            steps:
              - each: link # the application's rows stand in for this step
                list: []
              - each: result
                java: check-link
                save: {table: link_result, key: id, columns: {id: bigint, status: integer}}
            """;

    private App() {}

    @SuppressWarnings("try")
    public static void main(String[] urls) throws Exception {
        List<Link> links = IntStream.range(0, urls.length)
                .mapToObj(i -> new Link(i, urls[i]))
                .toList();

        Servers servers = Servers.fromEnvironment();
        try (Worker worker = Worker.builder(servers).handler(new CheckLink()).start();
                Scheduler scheduler = Scheduler.builder(servers).job(JOB).start();
                Client client = Client.connect(servers);
                Connection connection = DriverManager.getConnection(servers.database())) {
            connection.setAutoCommit(false);
            // The application's own writes go here, in the same transaction.
            long run = client.start(connection, "check-links", links);
            connection.commit();

            RunSummary summary = client.await(run, Duration.ofMinutes(5));
            System.out.println(summary.state() + ": " + summary.succeeded() + " links checked");
        }
    }
}
