package dev.fanout.dsl.expression.syntax;

import org.jspecify.annotations.Nullable;

/** A read of {@code $variable.member}, or of the whole variable if {@code member} is null. */
public record VariableReference(String variable, @Nullable String member) {
    public boolean mayReadPreviousTime() {
        return variable.equals("run") && (member == null || member.equals("previous"));
    }
}
