package dev.fanout.dsl.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.parser.JobFileParser;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FreshColumnsTest {
    private static final StepSequence STEPS = JobFileParser.parse("job", """
            name: job
            steps:
              - {each: item, get: 'http://a/'}
              - {each: detail, get: 'http://a/${item.id}', fields: {copied: $item.price}}
              - each: stock
                get: http://a/${item.id}/stock
                fields:
                  id: $item.id
                  count: .counts[$item.id]
                  price: $item.price
                  total: .count * $item.price
                  copied: $detail.copied
                  name: $detail.name
                  seen: $run.time
                  status: $response.status
                save: {table: stock, key: id, columns: {raw: text}}
            """).steps();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 | id count price total copied name status raw
            1 | id count name status raw
            2 | id count status raw
            3 |
            """)
    void columnIsFreshUnlessItDependsOnStoredRow(int firstFreshStep, String expected) {
        List<String> columns = FreshColumns.find(STEPS, STEPS.steps().get(2), new Rerun(1, "", firstFreshStep));

        assertThat(String.join(" ", columns)).isEqualTo(Objects.toString(expected, ""));
    }
}
