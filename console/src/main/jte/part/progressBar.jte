@import dev.fanout.api.RunSummary
@import dev.fanout.console.web.ViewFormatter
@param RunSummary run
<div class="bar" role="progressbar" aria-label="Tasks of run ${run.id()} that have ended" aria-valuemin="0"
     aria-valuemax="${run.total()}" aria-valuenow="${run.total() - run.pending()}">
  <span class="${run.hasEnded() ? "success" : "active"}" style="width: ${ViewFormatter.formatPercent(run.succeeded() + run.skipped(), run.total())}"></span>
  @if(run.dead() + run.dismissed() > 0)
    <span class="error" style="width: ${ViewFormatter.formatPercent(run.dead() + run.dismissed(), run.total())}"></span>
  @endif
</div>
