package dev.fanout.producer.internal.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.producer.internal.PlanningFixture;
import dev.fanout.store.job.JobSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests other definitions of a job that a scheduler has loaded. */
class JobOwnershipTest {

    @AutoClose
    private final PlanningFixture fixture = new PlanningFixture();

    private Path ownerFile;

    @BeforeEach
    void loadJobFile() {
        fixture.writeFile("jobs/rows.csv", "id\n1\n2\n");
        ownerFile = fixture.writeJob(
                "steps: [{each: row, file: rows.csv, save: {table: item, key: id, columns: {id: text}}}]");
        fixture.createJobRegistry().recordLoaded(new JobSource.File(ownerFile), JobFileParser.load(ownerFile));
    }

    private Path copyJobFile(String rows) throws IOException {
        fixture.writeFile("copy/rows.csv", rows);
        return fixture.writeFile("copy/job.yaml", Files.readString(ownerFile));
    }

    @Test
    void copyWithOtherRowsIsRejected() {
        assertThatThrownBy(() -> fixture.startRun(copyJobFile("id\n1\n")))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(ownerFile.toString());
        assertThat(fixture.countRows("fanout.runs")).isZero();
    }

    @Test
    void differentDefinitionFromApplicationIsRejected() throws IOException {
        JobDefinition job = JobFileParser.parse("the job", Files.readString(ownerFile) + "\nattempts: 1");

        assertThatThrownBy(() -> fixture.createJobRegistry().registerDefinition(job, null))
                .hasMessageContaining(ownerFile.toString());
    }

    @Test
    void identicalCopyRunsWithoutChangingOwner() throws IOException {
        assertThat(fixture.runJob(copyJobFile("id\n1\n2\n")).hasSucceeded()).isTrue();
        assertThat(fixture.createJobRegistry().findFile(fixture.jobName)).contains(ownerFile);
    }
}
