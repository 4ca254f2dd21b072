package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Comparator;
import net.thisptr.jackson.jq.internal.misc.JsonNodeComparator;

/** jq's total order of values, with numbers compared exactly and strings by code point. NaN is the least number. */
public final class JsonOrder extends JsonNodeComparator {
    public static final Comparator<JsonNode> INSTANCE = new JsonOrder();

    private JsonOrder() {}

    @Override
    public int compare(JsonNode left, JsonNode right) {
        if (!left.isTextual() || !right.isTextual()) {
            return super.compare(left, right);
        }
        String first = left.asText();
        String second = right.asText();
        int length = Math.min(first.length(), second.length());
        for (int i = 0; i < length; i++) {
            if (first.charAt(i) != second.charAt(i)) {
                return Integer.compare(first.codePointAt(i), second.codePointAt(i));
            }
        }
        return Integer.compare(first.length(), second.length());
    }

    @Override
    protected int compareNumberNode(JsonNode left, JsonNode right) {
        double first = left.doubleValue();
        double second = right.doubleValue();
        if (Double.isNaN(first) || Double.isNaN(second)) {
            return Boolean.compare(!Double.isNaN(first), !Double.isNaN(second));
        }
        if (first != second) {
            return Double.compare(first, second);
        }
        return Double.isFinite(first) ? left.decimalValue().compareTo(right.decimalValue()) : 0;
    }
}
