package dev.fanout.cli.process;

/** Exit statuses. */
public final class ExitCodes {
    public static final int OK = 0;
    public static final int FAILED = 1;
    public static final int BAD_INPUT = 2;
    public static final int UNREACHABLE = 3;
    public static final int INTERRUPTED = 130;

    private ExitCodes() {}
}
