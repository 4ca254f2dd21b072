package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import java.util.List;
import java.util.Set;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/** The patterns after {@code as}. Each alternative is tried until one runs without an error. */
public record Destructuring(List<Target> alternatives, Set<String> variables) {
    /** Runs with a pattern's variables bound. */
    interface Body {
        void run(Scope scope) throws JsonQueryException;
    }

    public sealed interface Target {
        void bind(Scope scope, JsonNode value, Body body) throws JsonQueryException;
    }

    public record Variable(String name) implements Target {
        @Override
        public void bind(Scope scope, JsonNode value, Body body) throws JsonQueryException {
            OperationLimit.recordOperation();
            Scope child = Scope.newChildScope(scope);
            child.setValue(name, value);
            body.run(child);
        }
    }

    public record Element(Expression key, Target target) {}

    /** An array or object pattern. */
    public record Container(List<Element> elements) implements Target {
        @Override
        public void bind(Scope scope, JsonNode value, Body body) throws JsonQueryException {
            bindFrom(0, scope, value, body);
        }

        private void bindFrom(int index, Scope scope, JsonNode value, Body body) throws JsonQueryException {
            if (index == elements.size()) {
                body.run(scope);
                return;
            }
            Element element = elements.get(index);
            Body rest = inner -> bindFrom(index + 1, inner, value, body);
            element.key()
                    .apply(scope, value, key -> element.target().bind(scope, JsonPaths.getChild(value, key), rest));
        }
    }

    public static Destructuring ofVariable(String name) {
        return new Destructuring(List.of(new Variable(name)), Set.of(name));
    }

    /** Returns the variables as {@code LexicalScope} stores them. */
    public List<String> getScopeNames() {
        return variables.stream().map(name -> "$" + name).toList();
    }

    void bind(Scope scope, JsonNode value, Body body) throws JsonQueryException {
        if (alternatives.size() == 1) {
            alternatives.get(0).bind(scope, value, body);
            return;
        }
        Scope defaults = Scope.newChildScope(scope);
        variables.forEach(name -> defaults.setValue(name, NullNode.instance));
        for (int i = 0; i < alternatives.size(); i++) {
            try {
                alternatives.get(i).bind(defaults, value, body);
                return;
            } catch (JsonQueryException e) {
                if (i == alternatives.size() - 1) {
                    throw e;
                }
            }
        }
    }
}
