package dev.fanout.cli.command.job;

import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.ResultFormat;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "sql", description = "Run SQL on Fanout's database, and print the result.")
public final class SqlCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "QUERY",
            description = "The statement. Runs and tasks are in the views fanout.runs and fanout.tasks.")
    private String query;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table, csv or json. Default: table")
    private ResultFormat format = ResultFormat.TABLE;

    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {
        try (CommandSession session = servers.openExistingSession(false)) {
            ResultFormat.Printer printer = (json.isEnabled() ? ResultFormat.JSON : format).createPrinter();
            long updateCount = session.createSqlExecutor().execute(query, printer);
            printer.finish();
            Terminal.OUT.flush();
            if (updateCount >= 0) {
                Terminal.printStderr(
                        updateCount == 0 ? "Done." : "Done: " + ValueFormatter.formatCount(updateCount, "row") + ".");
            }
        }
        return ExitCodes.OK;
    }
}
