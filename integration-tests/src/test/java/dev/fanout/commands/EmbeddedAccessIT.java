package dev.fanout.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.Servers;
import dev.fanout.api.UnreachableException;
import dev.fanout.cli.Main;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests who can connect to the embedded broker. */
@Tag("slow")
class EmbeddedAccessIT {
    @TempDir
    Path directory;

    private ChildProcess service;

    private ChildProcess startProcess(String... arguments) {
        return new ChildProcess(ChildProcess.buildJavaCommand(Main.class.getName(), arguments), directory, Map.of());
    }

    @BeforeEach
    void startService() {
        service = startProcess("up", "--port", "0").awaitLog("is up");
    }

    @AfterEach
    void stopService() {
        service.stop();
    }

    @Test
    void clientWithoutPasswordIsRejected() throws IOException {
        Servers servers = Servers.of("127.0.0.1:" + Files.readString(directory.resolve(".fanout/kafka/port")), "");

        assertThatThrownBy(KafkaClientFactory.of(servers)::requireReachable).isInstanceOf(UnreachableException.class);
        assertThat(Files.getPosixFilePermissions(directory.resolve(".fanout/kafka/client.properties")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void envPrintsSettingsForAnotherProcess() throws IOException {
        Files.writeString(
                directory.resolve("settings.sh"),
                startProcess("env").awaitExit().assertSuccess().stdout());
        List<String> command = new ArrayList<>(List.of("sh", "-c", ". ./settings.sh && exec \"$@\"", "sh"));
        command.addAll(ChildProcess.buildJavaCommand(Main.class.getName(), "lag", "--home", "absent"));

        ChildProcess.Result result = new ChildProcess(command, directory, Map.of()).awaitExit();

        assertThat(result.assertSuccess().stdout()).contains("verdict");
    }
}
