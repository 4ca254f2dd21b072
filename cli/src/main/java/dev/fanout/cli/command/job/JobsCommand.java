package dev.fanout.cli.command.job;

import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.store.report.JobSummaryQueries;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "jobs",
        description = "List the jobs: state, next fire time, last success, skipped triggers, load error.")
public final class JobsCommand implements Callable<Integer> {
    @Mixin
    private JsonOption json;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() {
        json.print(
                servers.queryOrEmpty(
                        false, session -> session.createReportService().listJobSummaries()),
                JobsCommand::printJobs);
        return ExitCodes.OK;
    }

    private static void printJobs(List<JobSummaryQueries.JobSummary> jobs) {
        try (Table table = Table.of("job", "state", "schedule", "next fire time", "last success", "skipped triggers")) {
            for (JobSummaryQueries.JobSummary job : jobs) {
                if (job.name() != null) {
                    String state = (job.paused() ? "paused" : "active")
                            + (job.error() == null ? "" : ", file broken")
                            + (job.fileRemoved() ? ", file removed" : "");
                    table.addRow(
                            job.name(),
                            state,
                            job.schedule(),
                            job.lacksScheduler() ? "no scheduler" : ValueFormatter.formatTime(job.nextFireTime()),
                            ValueFormatter.formatTime(job.lastSuccess()),
                            job.skippedTriggerCount());
                }
            }
        }
        for (JobSummaryQueries.JobSummary job : jobs) {
            if (job.error() != null) {
                Terminal.printLine("");
                Terminal.printLine(job.error());
                Terminal.printLine(
                        job.name() == null
                                ? "  This file has never loaded."
                                : "  " + job.name() + " keeps its last valid definition.");
            }
        }
    }
}
