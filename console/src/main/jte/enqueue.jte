@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param ViewModels.EnqueueForm view
!{var path = "/jobs/" + view.job();}
@template.part.layout(pageContext = pageContext, title = "Enqueue in " + view.job(), content = @`
  <div class="page-header"><h1><a href="${path}">${view.job()}</a> <span class="muted">/</span> Enqueue</h1></div>
  @if(view.error() != null)
    <p class="notice error capitalized" role="alert">${view.error()}</p>
  @endif
  <form class="panel fields" method="post" action="${path}/enqueue">
    <fieldset>
      <legend>Task</legend>
      <label>Payload, as JSON <textarea name="payload" rows="5" required>${view.fields().apply("payload")}</textarea></label>
    </fieldset>
    <fieldset>
      <legend>When <span class="muted small">in ${view.zone().getId()}</span></legend>
      <label>After a delay <input name="delay" value="${view.fields().apply("delay")}" placeholder="none, or 5m"></label>
      <label>Or at a time <input name="run_at" value="${view.fields().apply("run_at")}" placeholder="2024-01-31T08:00"></label>
    </fieldset>
    <fieldset>
      <legend>Options</legend>
      <label>Key <input name="key" value="${view.fields().apply("key")}" placeholder="none"></label>
      <label>Priority
        <select name="priority"><option>normal</option><option selected="${view.fields().apply("priority").equals("high")}">high</option></select>
      </label>
      <button class="primary">Enqueue task</button>
    </fieldset>
  </form>
`)
