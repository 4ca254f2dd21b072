@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.JobCard card
@if(card.job().error() != null)
  <div class="notice error"><b>The job file does not load, so the job keeps its last valid definition.</b><pre>${card.job().error()}</pre></div>
@endif
@if(card.deadTaskCount() > 0)
  <p class="notice error">${ViewFormatter.formatCount(card.deadTaskCount(), "dead task")} to retry or dismiss, in <a href="/jobs/${card.name()}#runs">the job's runs</a>.</p>
@endif
@if(card.job().fileRemoved())
  <p class="notice warning">The job file was removed, so nothing schedules this job.</p>
@endif
@if(card.lag() == null)
  <p class="notice warning">The lag is still being measured, or Kafka is not responding.</p>
@elseif(card.lag().healthReason() != null)
  <p class="notice capitalized ${card.lag().stallCause() == null ? "warning" : "error"}">${card.lag().healthReason()}</p>
@endif
@if(card.lag() != null)
  @for(var reason : card.lag().listOtherRestrictions())
    <p class="notice warning">${reason}</p>
  @endfor
@endif
