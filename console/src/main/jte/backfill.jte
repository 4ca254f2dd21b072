@import dev.fanout.console.format.ValueFormatter
@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param ViewModels.RunForm view
!{var path = "/jobs/" + view.job().name();}
!{var zone = view.job().zone();}
!{var latest = view.latestBackfill();}
@template.part.layout(pageContext = pageContext, title = "Backfill " + view.job().name(), content = @`
  <div class="page-header"><h1><a href="${path}">${view.job().name()}</a> <span class="muted">/</span> Backfill</h1></div>
  <p class="muted">A backfill starts one run for each fire time in a range that has not succeeded.</p>
  @if(view.error() != null)
    <p class="notice error capitalized" role="alert">${view.error()}</p>
  @endif
  @if(latest == null || latest.hasEnded())
    <form class="panel fields" method="post" action="${path}/backfill">
      <fieldset>
        <legend>Range <span class="muted small">in ${zone.getId()}</span></legend>
        <label>From <input name="from" value="${view.getField("from")}" placeholder="2024-01-01, or 30d" required></label>
        <label>To, inclusive <input name="to" value="${view.getField("to")}" placeholder="2024-01-31, or now" required></label>
      </fieldset>
      @template.part.parameters(view)
      <fieldset>
        <legend>Options</legend>
        <label>Runs at once <input name="parallel" inputmode="numeric" value="${view.getField("parallel")}" placeholder="2"></label>
        <button class="${view.preview() == null ? "primary" : null}">Preview</button>
      </fieldset>
    </form>
  @endif
  @if(view.preview() != null)
    !{var runs = view.preview().runs();}
    <h2>Preview</h2>
    @if(runs.isEmpty())
      <p class="empty">Every fire time in the range has succeeded or is running.</p>
    @else
      <form class="panel card" method="post" action="${path}/backfill">
        <p>From ${ValueFormatter.formatTime(runs.get(0).time(), zone)} to ${ValueFormatter.formatTime(runs.get(runs.size() - 1).time(), zone)}.</p>
        @for(var field : view.fields().entrySet())
          <input type="hidden" name="${field.getKey()}" value="${field.getValue()}">
        @endfor
        <input type="hidden" name="confirmed" value="true">
        <div><button class="primary">Start ${ValueFormatter.formatCount(runs.size(), "run")}</button></div>
      </form>
    @endif
  @elseif(latest != null && view.error() == null)
    <section id="backfill" data-live>
      <div class="page-header">
        <h2>${latest.hasEnded() ? "Latest" : "Active"} backfill: ${ValueFormatter.formatBackfillCounts(latest)}</h2>
        @if(!latest.hasEnded())
          <div class="actions">@template.part.action(path + "/backfill/cancel", "Cancel backfill", "danger", "Cancel the backfill and its active runs? Saved rows are kept.")</div>
        @endif
      </div>
      <div class="scroll">
        <table class="dense">
          <thead><tr><th>Fire time</th><th>State</th><th>Run</th></tr></thead>
          <tbody>
          @for(var run : view.listNotableRuns())
            <tr>
              <td>${ValueFormatter.formatTime(run.time(), zone)}</td>
              <td>@template.part.badge(run.state())</td>
              <td>
                @if(run.run() != null)
                  <a href="/runs/${run.run()}">Run ${run.run()}</a>
                @endif
              </td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    </section>
  @endif
`)
