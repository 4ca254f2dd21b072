package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.embedded.PostgresNode;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.internal.lag.JobLag;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests two installations that share a Kafka cluster and a job name. */
@Tag("slow")
class SecondInstallationIT {
    @RegisterExtension
    final FanoutTestExtension production = new FanoutTestExtension();

    @RegisterExtension
    final FanoutTestExtension staging = new FanoutTestExtension();

    private String writeJob(FanoutTestExtension installation) {
        return installation
                .writeJob(production.jobName, FanoutTestExtension.buildFetchSteps("item", 20))
                .toString();
    }

    @BeforeEach
    void addRoutes() {
        production.httpServer.addDelayedRoute("/item", 0);
        staging.httpServer.addDelayedRoute("/item", 0);
    }

    private void runInProduction() {
        assertThat(production.runJob(Path.of(writeJob(production))).succeeded()).isEqualTo(20);
    }

    private void assertStagingRunsOnlyWithPrefix() {
        String job = writeJob(staging);
        staging.runCommand("run", job).assertFailure(2, "another Fanout installation", "--topic-prefix");

        staging.startProcess("worker", "--topic-prefix", "staging.").awaitLog("is up");
        staging.runCommand("run", job).assertSuccess();

        assertThat(staging.httpServer.getRequests()).hasSize(20);
        runInProduction();
    }

    @Test
    void secondInstallationNeedsItsOwnPrefix() {
        runInProduction();

        assertStagingRunsOnlyWithPrefix();
    }

    @Test
    void copyFromDumpNeedsItsOwnPrefix() throws Exception {
        for (FanoutTestExtension installation : List.of(production, staging)) {
            installation.reconnect(installation
                    .closeAfterTest(PostgresNode.startFromDebianPackage(
                            installation.getDirectory().toRealPath().resolve("postgres")))
                    .getUrl());
        }
        runInProduction();
        staging.queryRows("drop schema fanout cascade");

        staging.startProcess(List.of(
                        "sh",
                        "-c",
                        "$0/pg_dump \"$1\" | $0/psql -v ON_ERROR_STOP=1 \"$2\"",
                        PostgresNode.DEBIAN_BINARIES.toString(),
                        production.getServers().database(),
                        staging.getServers().database()))
                .awaitExit()
                .assertSuccess();

        assertStagingRunsOnlyWithPrefix();
    }

    @Test
    void servicesOfSecondInstallationNeitherJoinNorPublish() {
        runInProduction();
        staging.getClient().start(Path.of(writeJob(staging)));

        staging.startProcess("up", "--port", "0").awaitLog("--topic-prefix");

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(staging.runCommand("lag").stdout()).contains("stalled", "--topic-prefix"));
        assertThat(production.getTopicAdmin().listMembers(production.jobName)).hasSize(1);
        assertThat(production.measureLag().partitions().stream()
                        .mapToLong(JobLag.PartitionLag::end)
                        .sum())
                .isEqualTo(20);
    }

    @Test
    void deletingJobKeepsTopicOfOtherInstallation() {
        runInProduction();
        staging.getClient().define("name: " + production.jobName + "\nsteps: [{each: n, list: [1]}]");

        staging.runCommand("delete", production.jobName).assertSuccess();

        assertThat(production.getTopicAdmin().findTopic(production.jobName)).isPresent();
    }

    @Test
    void prefixCannotChangeWhileWorkersAreRunning() {
        runInProduction();

        production.runCommand("worker", "--topic-prefix", "other.").assertFailure(2, "uses the topic prefix fanout.");
    }
}
