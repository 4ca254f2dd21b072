@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.RunView view
<h2>Steps</h2>
<div class="scroll">
  <table>
    <thead>
    <tr>
      <th>Step</th><th class="numeric">Tasks</th><th class="numeric">Dead</th><th class="numeric">Pending</th><th class="numeric">Succeeded</th><th class="numeric">Skipped</th>
      <th class="numeric">Dismissed or cancelled</th><th class="numeric">Retries</th>
      <th class="numeric">Median time</th><th class="numeric">95% within</th><th class="numeric">Slowest</th>
    </tr>
    </thead>
    <tbody>
    @for(var row : view.listStepRows())
      !{var step = row.counts();}
      <tr>
        <th scope="row">
          <span class="muted" aria-hidden="true">${row.node().depth() == 0 ? "" : "\u2003".repeat(row.node().depth() - 1) + "└ "}</span>${row.node().step()}
          @if(row.node().isFanIn())
            <div class="muted small">${"\u2003".repeat(row.node().depth())}fan-in${row.waitingCount() == 0 ? "" : ", " + ViewFormatter.formatCount(row.waitingCount()) + " waiting"}</div>
          @endif
        </th>
        @if(step == null)
          <td class="numeric muted">${row.node().isInline() ? "inline" : "0"}</td><td colspan="9"></td>
        @else
          <td class="numeric">${ViewFormatter.formatCount(step.total())}</td>
          <td class="numeric ${step.dead() > 0 ? "error" : ""}">${ViewFormatter.formatCount(step.dead())}</td>
          <td class="numeric">${ViewFormatter.formatCount(step.pending())}</td>
          <td class="numeric">${ViewFormatter.formatCount(step.succeeded())}</td>
          <td class="numeric">${ViewFormatter.formatCount(step.skipped())}</td>
          <td class="numeric">${ViewFormatter.formatCount(step.dismissed() + step.cancelled())}</td>
          <td class="numeric">${ViewFormatter.formatCount(step.retries())}</td>
          <td class="numeric">${ViewFormatter.formatMillis(step.times() == null ? null : step.times().medianMillis())}</td>
          <td class="numeric">${ViewFormatter.formatMillis(step.times() == null ? null : step.times().p95Millis())}</td>
          <td class="numeric">${ViewFormatter.formatMillis(step.times() == null ? null : step.times().slowestMillis())}</td>
        @endif
      </tr>
    @endfor
    </tbody>
  </table>
</div>
@if(view.hasSampledTimes())
  <p class="small muted">Times are from a sample of the tasks.</p>
@endif
@if(!view.report().blockedFanIns().isEmpty())
  <h2>Fan-ins that wait for a retry</h2>
  <div class="scroll">
    <table class="dense">
      <thead><tr><th>Step</th><th class="numeric">Dead or cancelled</th><th>Parent</th></tr></thead>
      <tbody>
      @for(var fanIn : view.report().blockedFanIns())
        <tr>
          <td>${fanIn.step()}</td>
          <td class="numeric error">${ViewFormatter.formatCount(fanIn.dead() + fanIn.cancelled())} of ${ViewFormatter.formatCount(fanIn.total())}</td>
          <td class="truncated"><code>${ViewFormatter.formatInputExcerpt(fanIn.input())}</code></td>
        </tr>
      @endfor
      </tbody>
    </table>
  </div>
  @if(view.countBlockedFanIns() > view.report().blockedFanIns().size())
    <p class="small muted">These are the first of ${ViewFormatter.formatCount(view.countBlockedFanIns())}.</p>
  @endif
@endif
