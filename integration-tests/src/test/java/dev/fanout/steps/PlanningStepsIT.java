package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.FanoutTestExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests steps that run during planning: failures, retries and concurrent planners. */
class PlanningStepsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void rowFailingDuringPlanningBecomesRetryableDeadTask() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.writeFile("jobs/rows.csv", "n\n1\ntwo\n3\n");
        String job = """
                steps:
                  - {each: row, file: rows.csv, fields: {n: ".n | tonumber"}}
                  - {each: item, get: "SITE/item/${row.n}", save: {table: item, key: id, columns: {id: integer}}}
                """;
        RunSummary run = fixture.runJob(job);
        assertThat(fixture.listDeadTaskErrors(run)).singleElement().asString().contains("\"two\" is not a number");
        assertThat(fixture.queryRows("select id from item order by 1")).containsExactly("1", "3");

        fixture.getRuntime()
                .createLifecycleService()
                .retryRun(run.id(), JobFileParser.load(fixture.writeJob(job.replace(".n | tonumber", "$index"))));

        assertThat(fixture.awaitRun(run.id()).state()).isEqualTo("succeeded");
        assertThat(fixture.queryRows("select id from item order by 1")).containsExactly("1", "2", "3");
    }

    @Test
    void uniqueStepThatFailedDuringPlanningRunsOnRetry() {
        String job = """
                steps:
                  - {each: line, list: [{id: 1, stops: [a, b]}, {id: 1, stops: [a, b]}]}
                  - {each: stop, unique: $line.id, list: "$line.stopz[]", fields: {name: .}, save: {table: stop, key: name}}
                """;
        RunSummary run = fixture.runJob(job);
        assertThat(run.dead()).isOne();

        fixture.getRuntime()
                .createLifecycleService()
                .retryRun(run.id(), JobFileParser.load(fixture.writeJob(job.replace("stopz", "stops"))));

        assertThat(fixture.awaitRun(run.id()).succeeded()).isOne();
        assertThat(fixture.queryRows("select name from stop order by 1")).containsExactly("a", "b");
    }
}
