package dev.fanout.store.task;

import dev.fanout.api.CommitCallback;
import dev.fanout.dsl.error.Failure;
import java.util.function.Function;

/** A callback of {@code onCommit}. {@code failureDescriber} turns what it throws into its task's failure. */
public record TaskCallback(CommitCallback action, Function<Throwable, Failure> failureDescriber) {}
