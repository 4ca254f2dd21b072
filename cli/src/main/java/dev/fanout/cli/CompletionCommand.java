package dev.fanout.cli;

import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
        name = "completion",
        description = "Print the completion script for bash and zsh. Use it with: source <(fanout completion)")
final class CompletionCommand implements Callable<Integer> {
    @Override
    public Integer call() {
        Terminal.OUT.print(AutoComplete.bash("fanout", Main.createCommandLine()));
        return ExitCodes.OK;
    }
}
