package dev.fanout.console.web;

import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.ReportService;

/** The services that the console's controllers use. They exist only once the servers are reachable. */
record ConsoleContext(AdminService adminService, ReportService reportService, JobLagCache lagCache) {
    /** The maximum number of a run's failures that a page groups, which bounds its response time. */
    static final int MAX_GROUPED_FAILURES = 20_000;
}
