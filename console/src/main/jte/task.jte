@import dev.fanout.api.TaskDetails
@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.PageContext pageContext
@param TaskDetails view
!{var path = "/tasks/" + view.id();}
@template.part.layout(pageContext = pageContext, title = "Task " + view.id(), content = @`
  <div id="task" data-live>
    <div class="page-header">
      <h1>
        <a href="/jobs/${view.job()}">${view.job()}</a> <span class="muted">/</span>
        @if(view.runId() != null)
          <a href="/runs/${view.runId()}">Run ${view.runId()}</a> <span class="muted">/</span>
        @endif
        Task ${view.id()} @template.part.badge(view.state())
      </h1>
      <div class="actions">
        @if(view.canBeRetried())
          @template.part.action(path = path + "/retry", label = view.runAt() == null ? "Retry task" : "Run now", cssClass = "primary")
        @endif
        @if(view.canBeCancelled())
          @template.part.action(path + "/cancel", "Cancel task", "danger", "Cancel task " + view.id() + "?")
        @endif
      </div>
    </div>
    <dl class="panel properties five-columns">
      @if(view.runAt() != null)
        <div><dt>Due</dt><dd>@template.part.time(view.runAt())</dd></div>
      @else
        <div><dt>Step</dt><dd>${view.step() == null ? "–" : view.step()}</dd></div>
      @endif
      @if(view.key() != null)
        <div><dt>Key</dt><dd>${view.key()}</dd></div>
      @endif
      <div><dt>Priority</dt><dd>${view.priority().getLabel()}</dd></div>
      <div><dt>Attempts</dt><dd>${view.attempts()}</dd></div>
      <div><dt>${view.state().equals("running") ? "Running for" : "Last attempt duration"}</dt><dd>${ViewFormatter.formatMillis(view.millis())}</dd></div>
      @if(view.progress() != null)
        <div><dt>Progress</dt><dd>${ViewFormatter.formatProgress(view.progress())}</dd></div>
      @endif
      <div><dt>Worker</dt><dd>${view.worker() == null ? "–" : view.worker()}</dd></div>
      <div><dt>Ended</dt><dd>@template.part.time(view.finishedAt(), "not yet")</dd></div>
    </dl>
    @if(view.error() != null)
      <h2>The last attempt's error</h2>
      <div class="notice error"><pre>${view.error()}</pre></div>
    @endif
    <h2>Input</h2>
    <pre class="panel">${ViewFormatter.formatFullInput(view.input())}</pre>
    @if(view.runId() != null)
      <p class="small muted">See its request and its rows, without storing them: <code>fanout try JOB.yaml --task ${view.id()}</code></p>
    @endif
    @if(!view.failedAttempts().isEmpty())
      <h2>Failed attempts</h2>
      <ul class="panel failures">
        @for(var attempt : view.failedAttempts())
          <li>
            <p>
              <b>Attempt ${attempt.attempt()}</b>
              <span class="small muted">@template.part.time(attempt.failedAt()) on ${attempt.worker()}, after ${ViewFormatter.formatMillis(attempt.millis())}</span>
            </p>
            <pre class="error">${attempt.error()}</pre>
            @if(!attempt.diagnostics().isEmpty())
              <pre class="diagnostics" tabindex="0">${attempt.diagnostics()}</pre>
            @endif
          </li>
        @endfor
      </ul>
    @endif
  </div>
`)
