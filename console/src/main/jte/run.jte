@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@import dev.fanout.store.task.TaskState
@param ViewModels.PageContext pageContext
@param ViewModels.RunView view
!{var run = view.report().run();}
!{var path = "/runs/" + run.id();}
@template.part.layout(pageContext = pageContext, title = "Run " + run.id() + " of " + run.job(), content = @`
  <div id="summary" data-live>
    <div class="page-header">
      <h1><a href="/jobs/${run.job()}">${run.job()}</a> <span class="muted">/</span> Run ${run.id()} @template.part.badge(ViewFormatter.formatRunState(run, view.job().paused()))</h1>
      <div class="actions">
        @if(!run.hasEnded() && view.job().paused())
          @template.part.action("/jobs/" + run.job() + "/resume?run=" + run.id(), "Resume", "primary")
        @endif
        @if(!run.hasEnded())
          @template.part.action(path + "/cancel", "Cancel run", "danger", "Cancel run " + run.id() + "? Saved rows are kept.")
        @endif
        @if(run.canBeRetried())
          @template.part.action(path + "/retry", "Retry " + (run.failedToPlanHook() ? "the hook" : ViewFormatter.formatCount(run.countRetryableTasks(), "task")), "primary")
        @endif
        @if((run.hasEnded() || run.isQueueRun()) && run.dead() > 0)
          @template.part.action(path + "/dismiss", "Dismiss", null, "Discard " + ViewFormatter.formatCount(run.dead(), "dead task") + "? They cannot be retried afterwards.")
        @endif
      </div>
    </div>
    @if(run.canBeRetried() && view.job().error() != null)
      <div class="notice warning"><b>The job file does not load, so a retry uses its last valid definition.</b><pre>${view.job().error()}</pre></div>
    @endif
    @if(run.error() != null)
      <div class="notice error"><pre>${run.error()}</pre></div>
    @endif
    @if(view.lag() != null && view.lag().healthReason() != null)
      <p class="notice warning capitalized">${view.lag().health().getLabel()}: ${view.lag().healthReason()}</p>
    @endif
    <section class="panel card" aria-label="Progress">
      <div>@template.part.progress(run, view.lag(), view.job().paused())</div>
      <dl class="properties four-columns">
        <div>
          <dt>Cause</dt>
          <dd>
            ${run.cause()}
            @if(run.parentId() != null)
              of <a href="/runs/${run.parentId()}">Run ${run.parentId()}</a>
            @endif
          </dd>
        </div>
        <div><dt>Started</dt><dd>@template.part.time(run.startedAt())</dd></div>
        <div><dt>Ended</dt><dd>@template.part.time(run.finishedAt(), "not yet")</dd></div>
        <div><dt>Attempts retried</dt><dd>${ViewFormatter.formatCount(run.retries())}</dd></div>
        @if(!run.isQueueRun())
          <div><dt>Time</dt><dd>${view.report().variable().path("time").asText().replace('T', ' ')}</dd></div>
          <div><dt>Previous time</dt><dd>${view.report().variable().path("previous").asText("none").replace('T', ' ')}</dd></div>
        @endif
        @for(var parameter : view.report().variable().path("params").properties())
          <div><dt>${parameter.getKey()}</dt><dd><code>${ViewFormatter.formatInputExcerpt(parameter.getValue())}</code></dd></div>
        @endfor
      </dl>
    </section>
    @template.part.tables(run)
    @template.part.steps(view)
  </div>
  <section id="running" data-live>
    @if(!view.report().running().isEmpty())
      <h2>Running for over two seconds</h2>
      <div class="scroll">
        <table class="dense">
          <thead><tr><th>Task</th><th class="desktop-only">Step</th><th class="numeric">Time</th><th>Progress</th><th class="desktop-only">Worker</th></tr></thead>
          <tbody>
          @for(var task : view.report().running().stream().limit(10).toList())
            <tr>
              <td><a href="${path}/tasks/${task.id()}">${task.id()}</a></td>
              <td class="desktop-only">${task.step()}</td>
              <td class="numeric">${ViewFormatter.formatMillis(task.millis())}</td>
              <td>${ViewFormatter.formatProgress(task.progress())}</td>
              <td class="desktop-only">${task.worker()}</td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
      @if(view.report().running().size() > 10)
        <p class="small muted">These are the longest of ${ViewFormatter.formatCount(view.report().running().size())}.</p>
      @endif
    @endif
  </section>
  <section id="failures" data-live>
    @if(!view.report().failures().isEmpty())
      <h2>Failures</h2>
      <ul class="panel failures">
        @for(var group : view.report().failures())
          !{var task = group.example();}
          <li>
            <p>
              <b>${ViewFormatter.formatCount(group.count(), "task")}</b> of step ${task.step()} @template.part.badge(task.state().getLabel())
              <a class="small" href="${path}/tasks/${task.id()}">such as task ${task.id()}</a>
            </p>
            <pre>${task.error()}</pre>
          </li>
        @endfor
      </ul>
      @if(view.hasUngroupedFailures())
        <p class="small muted">There are more failures than are grouped here. The view <code>fanout.tasks</code> has them all.</p>
      @endif
    @endif
  </section>
  <form class="search" method="get" action="${path}#tasks">
    <input name="where" value="${view.where()}" aria-label="A jq expression on the tasks' input" placeholder="Search inputs, as in $order.id == 7"><button>Search</button>
  </form>
  <section id="tasks" data-live>
    <div class="page-header">
      <h2>Tasks</h2>
      <nav class="tabs" aria-label="Tasks by state">
        <a href="${path}#tasks" aria-current="${view.state() == null ? "true" : null}">all</a>
        @for(var state : TaskState.values())
          @if(state.countTasks(run) > 0 || state == view.state())
            <a href="${path}?state=${state.getLabel()}#tasks" aria-current="${state == view.state() ? "true" : null}">${state.getLabel()} <span class="muted">${ViewFormatter.formatCount(state.countTasks(run))}</span></a>
          @endif
        @endfor
      </nav>
    </div>
    @if(view.tasks().items().isEmpty())
      <p class="empty">
        @if(view.where() != null)
          ${view.tasks().nextQuery() == null ? "No task matches." : "None of these tasks matches. The next page looks further."}
        @elseif(view.tasks().nextQuery() != null)
          None among these million tasks is ${view.state().getLabel()}. The next page looks further.
        @elseif(view.state() != null)
          No ${view.tasks().hasPrevious() ? "further " : ""}task is ${view.state().getLabel()}.
        @elseif(run.hasSucceeded())
          This run needed no tasks: only requests and handlers run on workers.
        @else
          ${run.hasEnded() ? "The run ended before it had tasks." : "The tasks appear when the run has been planned."}
        @endif
      </p>
    @else
      <div class="scroll">
        <table class="dense">
          <thead>
          <tr>
            <th>Task</th><th>Step</th><th>State</th><th class="numeric">Attempts</th><th class="numeric desktop-only">Time</th><th class="desktop-only">Worker</th><th>Input</th>
          </tr>
          </thead>
          <tbody>
          @for(var task : view.tasks().items())
            <tr>
              <td><a href="${path}/tasks/${task.id()}">${task.id()}</a></td>
              <td>${task.step()}</td>
              <td>@template.part.badge(task.state().getLabel())</td>
              <td class="numeric">${task.attempts()}</td>
              <td class="numeric desktop-only">${ViewFormatter.formatMillis(task.millis())}</td>
              <td class="desktop-only">${task.worker()}</td>
              <td class="truncated"><code>${ViewFormatter.formatInputExcerpt(task.input())}</code></td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
    @template.part.pager(pageContext = pageContext, page = view.tasks(), anchor = "tasks", firstPageQuery = view.filterQuery())
  </section>
`)
