@import dev.fanout.api.RunSummary
@import dev.fanout.console.web.ViewFormatter
@import dev.fanout.producer.internal.lag.JobLag
@param RunSummary run
@param JobLag lag
@param boolean isJobPaused
@template.part.progressBar(run)
<p class="justified small">
  <span>
    @if(run.plannedAt() == null && !run.isQueueRun() && !run.hasEnded())
      Being planned
    @else
      <b>${ViewFormatter.formatCount(run.succeeded() + run.skipped())}</b> of ${ViewFormatter.formatCount(run.total(), "task")}
    @endif
    @if(run.dead() > 0)
      · <b class="error">${ViewFormatter.formatCount(run.dead())} dead</b>
    @endif
    @if(run.truncated() > 0)
      · <b class="warning">${ViewFormatter.formatCount(run.truncated())} series truncated</b>
    @endif
  </span>
  <span class="muted">
    @if(run.hasEnded())
      took ${ViewFormatter.formatRunDuration(run)}
    @elseif(isJobPaused)
      paused
    @elseif(lag != null && lag.stallCause() != null)
      ${lag.health().getLabel()}
    @elseif(lag != null && lag.total().rate() > 0 && lag.total().drainSeconds() != null && lag.total().pending() < 1.1 * run.pending() + 5 * lag.total().rate())
      ${ViewFormatter.formatRate(lag.total().rate())} · ${ViewFormatter.formatSeconds(lag.total().drainSeconds())} left
    @else
      running for ${ViewFormatter.formatRunDuration(run)}
    @endif
  </span>
</p>
