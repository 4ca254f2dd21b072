package dev.fanout.cli.command.service;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.embedded.EmbeddedCluster;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "env",
        description = {
            "Print the variables with which an application or Kafka's tools connect to the embedded servers.",
            "Keep fanout up running, and use: eval \"$(fanout env)\""
        })
public final class EnvCommand implements Callable<Integer> {
    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {
        try (CommandSession session = servers.openSession(true)) {
            EmbeddedCluster cluster = session.findEmbeddedCluster()
                    .orElseThrow(
                            () -> new BadInputException(
                                    "fanout env describes the embedded servers, but FANOUT_KAFKA and FANOUT_DB are set already"));
            json.print(
                    cluster.getEnvironment(),
                    variables -> variables.forEach((name, value) ->
                            Terminal.printLine("export " + name + "='" + value.replace("'", "'\\''") + "'")));
            return ExitCodes.OK;
        }
    }
}
