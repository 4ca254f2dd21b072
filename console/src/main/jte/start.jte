@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param ViewModels.RunForm view
!{var path = "/jobs/" + view.job().name();}
@template.part.layout(pageContext = pageContext, title = "Run " + view.job().name(), content = @`
  <div class="page-header"><h1><a href="${path}">${view.job().name()}</a> <span class="muted">/</span> Run</h1></div>
  <p class="muted">A run with a time, a previous time or a changed parameter does not advance <code>$run.previous</code>.</p>
  @if(view.error() != null)
    <p class="notice error capitalized" role="alert">${view.error()}</p>
  @endif
  <form class="panel fields" method="post" action="${path}/run">
    @template.part.parameters(view)
    <fieldset>
      <legend>Times <span class="muted small">in ${view.job().zone().getId()}</span></legend>
      <label>Time <input name="time" value="${view.getField("time")}" placeholder="now, or 2024-01-31"></label>
      <label>Previous time <input name="previous" value="${view.getField("previous")}" placeholder="automatic; none is a full refresh"></label>
    </fieldset>
    <fieldset>
      <legend>Options</legend>
      <label>Priority
        <select name="priority"><option>normal</option><option selected="${view.getField("priority").equals("high")}">high</option></select>
      </label>
      <button class="primary">Start run</button>
    </fieldset>
  </form>
`)
