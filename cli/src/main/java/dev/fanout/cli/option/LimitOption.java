package dev.fanout.cli.option;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.output.Terminal;
import java.util.List;
import java.util.function.IntFunction;
import picocli.CommandLine.Option;

/** {@code --limit}, for lists that can be long. Prints a notice if the list was truncated. */
public final class LimitOption {
    private static final int MAX_LIMIT = 1_000_000;

    @Option(names = "--limit", paramLabel = "N", order = 30, description = "List this many at most. Default: 50")
    private int limit = 50;

    private boolean hasMore;

    public <T> List<T> fetchLimited(IntFunction<List<T>> fetchRows) {
        if (limit < 1 || limit > MAX_LIMIT) {
            throw new BadInputException("the limit must be from 1 to " + MAX_LIMIT + "; for more, use fanout sql");
        }
        List<T> rows = fetchRows.apply(limit + 1);
        hasMore = rows.size() > limit;
        return hasMore ? rows.subList(0, limit) : rows;
    }

    public void printTruncationNotice() {
        if (hasMore) {
            Terminal.OUT.flush();
            Terminal.printStderr("Only " + limit + " are listed; raise --limit for more.");
        }
    }
}
