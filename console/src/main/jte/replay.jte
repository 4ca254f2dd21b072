@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.PageContext pageContext
@param ViewModels.ReplayForm view
!{var path = "/jobs/" + view.job();}
@template.part.layout(pageContext = pageContext, title = "Replay " + view.job(), content = @`
  <div class="page-header"><h1><a href="${path}">${view.job()}</a> <span class="muted">/</span> Replay</h1></div>
  <p class="muted">A replay runs each task in a range of the topic once more, with the job's current definition. The copies create no child tasks.</p>
  @if(view.error() != null)
    <p class="notice error capitalized" role="alert">${view.error()}</p>
  @endif
  <form class="panel fields" method="get" action="${path}/replay#preview">
    <fieldset>
      <legend>By time <span class="muted small">in ${view.zone().getId()}</span></legend>
      <label>Since <input name="since" value="${view.getField("since")}" placeholder="2h, or 2024-01-31T08:00"></label>
      <label>Until <input name="until" value="${view.getField("until")}" placeholder="now"></label>
    </fieldset>
    <fieldset>
      <legend>Or by offset</legend>
      <label>From offset <input name="from_offset" inputmode="numeric" value="${view.getField("from_offset")}"></label>
      <label>Stop before offset <input name="to_offset" inputmode="numeric" value="${view.getField("to_offset")}" placeholder="the end"></label>
    </fieldset>
    <fieldset>
      <legend>Where</legend>
      <label>Partition <input name="partition" inputmode="numeric" value="${view.getField("partition")}" placeholder="all"></label>
      <button id="request-preview" class="${view.preview() == null ? "primary" : null}">Preview</button>
    </fieldset>
  </form>
  @if(view.preview() != null)
    <section id="preview">
      <div class="page-header">
        <h2>${view.preview().tasks() == 0 ? "The range names no tasks" : "This would run " + ViewFormatter.formatCount(view.preview().tasks(), "task") + " again"}</h2>
        @if(view.preview().tasks() > 0)
          <form method="post" action="${path}/replay">
            <input type="hidden" name="ranges" value="${view.formatRanges()}">
            <button id="confirm" class="primary">Replay ${ViewFormatter.formatCount(view.preview().tasks(), "task")}</button>
          </form>
        @endif
      </div>
      @if(!view.describeTimes().isEmpty())
        <p>${view.describeTimes()}</p>
      @endif
      @for(var step : view.preview().tasksByStep().entrySet())
        <p>${ViewFormatter.formatCount(step.getValue())} of step <b>${step.getKey()}</b></p>
      @endfor
      @for(var missingRange : view.preview().unavailable())
        <p class="notice warning">Part of the range is gone: ${missingRange}</p>
      @endfor
      @if(!view.preview().ranges().isEmpty())
        <div class="scroll">
          <table class="dense">
            <thead><tr><th class="numeric">Partition</th><th class="numeric">From</th><th class="numeric">Before</th><th class="numeric">Messages</th></tr></thead>
            <tbody>
            @for(var range : view.preview().ranges())
              <tr>
                <td class="numeric">${range.partition()}</td><td class="numeric">${ViewFormatter.formatCount(range.from())}</td>
                <td class="numeric">${ViewFormatter.formatCount(range.to())}</td><td class="numeric">${ViewFormatter.formatCount(range.size())}</td>
              </tr>
            @endfor
            </tbody>
          </table>
        </div>
      @endif
    </section>
  @endif
`)
