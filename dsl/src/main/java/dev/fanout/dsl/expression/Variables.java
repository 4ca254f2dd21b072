package dev.fanout.dsl.expression;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.function.DateFunctions;
import java.time.ZoneId;
import java.util.Map;
import net.thisptr.jackson.jq.Scope;
import org.jspecify.annotations.Nullable;

/**
 * The variable bindings of an expression. Immutable and thread-safe. Names that start with {@code @} are internal: they
 * are not valid jq identifiers.
 */
public final class Variables {

    private final Scope scope;

    private Variables(Scope scope) {
        this.scope = scope;
    }

    /** Returns empty bindings with {@code zone} as the time zone of the date functions. */
    public static Variables ofZone(ZoneId zone) {
        return new Variables(Scope.newEmptyScope()).with(DateFunctions.ZONE_VARIABLE, TextNode.valueOf(zone.getId()));
    }

    public Variables with(String name, JsonNode value) {
        Scope child = newScope();
        child.setValue(name, value);
        return new Variables(child);
    }

    /** Binds {@code $run}, and {@code $params} if the run has parameters. */
    public Variables withRun(JsonNode run) {
        JsonNode parameters = run.get("params");
        return parameters == null ? with("run", run) : with("run", run).with("params", parameters);
    }

    /** Adds each member of an object under its own name. */
    public Variables withAll(JsonNode members) {
        Scope child = newScope();
        for (Map.Entry<String, JsonNode> member : members.properties()) {
            child.setValue(member.getKey(), member.getValue());
        }
        return new Variables(child);
    }

    public @Nullable JsonNode get(String name) {
        return scope.getValue(name);
    }

    public ZoneId getZone() {
        return DateFunctions.getZone(scope);
    }

    Scope newScope() {
        return Scope.newChildScope(scope);
    }
}
