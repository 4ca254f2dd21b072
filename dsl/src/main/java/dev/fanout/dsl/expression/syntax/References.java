package dev.fanout.dsl.expression.syntax;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What the parser finds out about an expression, besides its nodes. */
public final class References {
    /** The free variables, each with the member that is read from it. */
    public final Set<VariableReference> variables = new LinkedHashSet<>();

    /** Errors such as an unknown function. They reject a new job file, and fail a stored one only when evaluated. */
    public final List<String> errors = new ArrayList<>();

    public boolean buildsObjects;
}
