package dev.fanout.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.store.cluster.InstallationLoader;
import dev.fanout.store.jdbc.Database;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Tests backward compatibility with data stored by an earlier release. The files in {@code formats} never change: a
 * database dump with a succeeded, a failed and a partially complete run, and a task message of the last.
 */
class StoredFormatsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private static String readResource(String name) throws IOException {
        return IOUtils.resourceToString("/formats/" + name, UTF_8);
    }

    @Test
    void schemaVersion1DatabaseKeepsHistoryAndFinishesActiveRuns() throws IOException, SQLException {
        fixture.openConnection()
                .createStatement()
                .execute("drop schema fanout cascade;" + readResource("database-1.sql"));
        String installationId = InstallationLoader.loadInstallation(
                        fixture.closeAfterTest(
                                Database.open(fixture.getServers().database())),
                        fixture.getServers())
                .id();
        fixture.reconnect(fixture.getServers().database());

        assertThat(fixture.queryRows("select id, state, total, succeeded, dead, pending from fanout.runs order by id"))
                .containsExactly("1|succeeded|3|3|0|0", "2|failed|3|2|1|0", "3|running|3|1|0|2");
        assertThat(TaskMessage.parse(readResource("task-message-1.json").getBytes(UTF_8), installationId, "stored"))
                .isEqualTo(new TaskMessage(1, installationId, "stored", 3, "square", 9, 1));

        fixture.getClient().retry(2);
        fixture.startScheduler();
        fixture.startWorker(FanoutTestExtension.createHandler(
                "square", task -> List.of(task.row("n").asInt() * task.row("n").asInt())));

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.queryRows("select distinct state, succeeded from fanout.runs"))
                        .containsExactly("succeeded|3"));
        assertThat(fixture.queryRows("select string_agg(value, ' ' order by n) from square"))
                .containsExactly("1 4 9 16 25 36 49 64 81");
    }
}
