package dev.fanout.cli;

/** Renders the output of {@code --help} without starting a JVM. */
public final class CommandHelp {
    private CommandHelp() {}

    public static String renderHelp(String command) {
        return Main.createCommandLine(command).getSubcommands().get(command).getUsageMessage();
    }
}
