package dev.fanout.cli.option;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.api.BadInputException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** {@code -p}, which sets a job's parameters. */
public final class ParameterOptions {
    @Option(
            names = {"-p", "--param"},
            paramLabel = "NAME=VALUE",
            description = "Set one of the job's params. Repeat it for others.")
    private List<String> assignments = new ArrayList<>();

    public Map<String, JsonNode> parseValues() {
        Map<String, JsonNode> values = new HashMap<>();
        for (String assignment : assignments) {
            String[] parts = assignment.split("=", 2);
            if (parts.length < 2) {
                throw new BadInputException("-p takes NAME=VALUE; found " + assignment);
            }
            if (values.put(parts[0].strip(), TextNode.valueOf(parts[1])) != null) {
                throw new BadInputException(
                        "parameter " + parts[0] + " is set twice; write a list as " + parts[0] + "=a,b");
            }
        }
        return values;
    }
}
