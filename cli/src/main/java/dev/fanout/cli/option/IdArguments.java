package dev.fanout.cli.option;

import dev.fanout.api.BadInputException;

/** Parses an argument that is an id unless an option makes it a job's name. */
public final class IdArguments {
    private IdArguments() {}

    public static long parseId(String subject, String text, String jobOption) {
        if (!text.matches("\\d{1,18}")) {
            throw new BadInputException(
                    "the " + subject + " must be a number; found " + text + ". A job's name goes with " + jobOption);
        }
        return Long.parseLong(text);
    }
}
