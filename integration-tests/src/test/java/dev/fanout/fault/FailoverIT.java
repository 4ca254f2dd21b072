package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.embedded.PostgresNode;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.store.jdbc.Database;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests a database that responds but accepts no writes. */
@Tag("slow")
class FailoverIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onDedicatedCluster(1, 0);

    private final FanoutTestExtension fixture = scenario.fixture;

    private static void awaitHealth(String address, int expectedStatus, String expectedText) {
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(HttpClient.newHttpClient()
                        .send(
                                HttpRequest.newBuilder(URI.create(address + "/healthz"))
                                        .build(),
                                HttpResponse.BodyHandlers.ofString()))
                .extracting(
                        HttpResponse::statusCode, response -> response.body().strip())
                .containsExactly(expectedStatus, expectedText));
    }

    @Test
    void readOnlyDatabaseIsReportedAndWorkResumesAfterIt() {
        scenario.defineItemJob(900, 100).startProcesses(1).startRun().awaitSucceededTasks(100);
        String address = scenario.schedulers.get(0).awaitAddress();

        fixture.setDatabaseReadOnly(true);

        awaitHealth(address, 503, "postgres is read-only");
        assertThat(fixture.runCommand("lag").stdout()).contains("stalled", "the database is read-only");
        fixture.setDatabaseReadOnly(false);
        awaitHealth(address, 200, "ok");
    }

    @Test
    void runFinishesOnPromotedStandby() throws Exception {
        PostgresNode primary = fixture.closeAfterTest(PostgresNode.startFromDebianPackage(
                fixture.getDirectory().toRealPath().resolve("primary")));
        PostgresNode standby = fixture.closeAfterTest(
                primary.startStandby(fixture.getDirectory().toRealPath().resolve("standby")));
        // The standby is the first host, so a process that accepted any server would never write.
        String url = primary.getUrl().replace("@", "@127.0.0.1:" + standby.getPort() + ",");
        scenario.switchDatabase(url);
        scenario.defineItemJob(900, 100).startProcesses(2).startRun().awaitSucceededTasks(100);

        primary.kill();
        try (Database database = Database.open(standby.getUrl())) {
            database.execute(sql -> sql.createStatement("select pg_promote()").execute());
        }

        scenario.getInvariantChecker().awaitRunsFinished();
    }
}
