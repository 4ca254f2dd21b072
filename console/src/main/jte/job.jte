@import dev.fanout.console.format.ValueFormatter
@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.PageContext pageContext
@param ViewModels.JobView view
!{var card = view.card();}
!{var lag = card.lag();}
!{var path = "/jobs/" + card.name();}
@template.part.layout(pageContext = pageContext, title = card.name(), content = @`
  <div id="summary" data-live>
    <div class="page-header">
      <h1>${card.name()} @template.part.health(card)</h1>
      <div class="actions">
        @if(view.definition().isQueue())
          <a class="button" href="${path}/enqueue">Enqueue…</a>
        @elseif(view.definition().parameters().declared().isEmpty())
          @template.part.action(path + "/run", "Run now", "primary")
          <a class="button" href="${path}/run">Run for a date…</a>
        @else
          <a class="button primary" href="${path}/run">Run now…</a>
        @endif
        @if(view.definition().schedule() != null)
          <a class="button" href="${path}/backfill">Backfill…</a>
        @endif
        @template.part.action(path + (card.job().paused() ? "/resume" : "/pause"), card.job().paused() ? "Resume" : "Pause")
        <a class="button" href="${path}/replay">Replay…</a>
        @template.part.action(path + "/delete", "Delete", "danger", "Delete " + card.name() + " with all of its runs and its topic? Its tables are kept.")
      </div>
    </div>
    @template.part.notices(card)
    @if(view.activeBackfill() != null)
      <p class="notice"><a href="${path}/backfill">A backfill is active</a>: ${ValueFormatter.formatBackfillCounts(view.activeBackfill())}.</p>
    @endif
    <section class="panel split" aria-label="Metrics">
      <dl class="properties large">
        @if(lag != null)
          <div><dt>Lag</dt><dd>${ViewFormatter.formatCount(lag.total().lag())}</dd></div>
          <div><dt>Pending</dt><dd>${ViewFormatter.formatCount(lag.total().pending())}</dd></div>
          <div><dt>Retries not due</dt><dd>${ViewFormatter.formatCount(lag.total().retriesNotDue())}</dd></div>
          @if(view.definition().isQueue())
            <div><dt>Scheduled</dt><dd>${ViewFormatter.formatCount(lag.scheduled())}</dd></div>
          @endif
          @if(lag.waitingForKey() > 0)
            <div><dt>Waiting for a key</dt><dd>${ViewFormatter.formatCount(lag.waitingForKey())}</dd></div>
          @endif
          <div><dt>Rate</dt><dd>${ViewFormatter.formatRate(lag.total().rate())}</dd></div>
          <div><dt>Oldest task</dt><dd>${ViewFormatter.formatSeconds(lag.total().oldestSeconds())}</dd></div>
          <div><dt>Time to drain</dt><dd>${ViewFormatter.formatSeconds(lag.total().drainSeconds())}</dd></div>
        @endif
        @template.part.jobSummary(card)
      </dl>
      @template.part.chart(card.chart())
    </section>
  </div>
  @if(view.definition().isQueue())
    <form class="search" method="get" action="${path}/task">
      <input name="key" aria-label="A task's key" placeholder="A task's key" required><button>Find task</button>
    </form>
  @endif
  <section id="scheduled" data-live>
    @if(!view.scheduledTasks().isEmpty())
      <h2>Next scheduled tasks</h2>
      <div class="scroll">
        <table class="dense">
          <thead><tr><th>Task</th><th>Due</th><th>Key</th><th>Input</th></tr></thead>
          <tbody>
          @for(var task : view.scheduledTasks())
            <tr>
              <td><a href="/tasks/${task.id()}">${task.id()}</a></td>
              <td>@template.part.time(task.runAt())</td>
              <td>${task.key()}</td>
              <td class="truncated"><code>${ViewFormatter.formatInputExcerpt(task.input())}</code></td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
  </section>
  <section id="runs" data-live>
    <h2>Runs</h2>
    @if(view.definition().isQueue() && view.runs().page().items().isEmpty())
      <p class="empty">No runs yet. The first opens when an enqueued task is due.</p>
    @else
      @template.part.runs(pageContext, view.runs(), false)
    @endif
  </section>
  <section id="partitions" data-live>
    <h2>Partitions</h2>
    @if(lag == null)
      <p class="empty">The partitions appear when the lag has been measured.</p>
    @else
      !{var maxLag = lag.partitions().stream().mapToLong(partition -> partition.metrics().lag()).max().orElse(0);}
      <div class="scroll">
        <table class="dense">
          <thead>
          <tr>
            <th class="numeric">Partition</th><th>Owner</th><th class="numeric">Lag</th><th class="desktop-only"><span class="visually-hidden">Proportion</span></th>
            <th class="numeric">Pending</th><th class="numeric desktop-only">Committed</th><th class="numeric desktop-only">End</th><th class="numeric desktop-only">Rate</th>
          </tr>
          </thead>
          <tbody>
          @for(var partition : lag.partitions())
            <tr>
              <td class="numeric">${partition.partition()}</td>
              <td class="${partition.worker() == null ? "muted" : null}">${partition.worker() == null ? "none" : partition.worker()}</td>
              <td class="numeric">${ViewFormatter.formatCount(partition.metrics().lag())}</td>
              <td class="desktop-only meter"><div class="bar"><span class="active" style="width: ${ViewFormatter.formatPercent(partition.metrics().lag(), maxLag)}"></span></div></td>
              <td class="numeric">${ViewFormatter.formatCount(partition.metrics().pending())}</td>
              <td class="numeric desktop-only">${partition.committed() == null ? "–" : ViewFormatter.formatCount(partition.committed())}</td>
              <td class="numeric desktop-only">${ViewFormatter.formatCount(partition.end())}</td>
              <td class="numeric desktop-only">${ViewFormatter.formatRate(partition.metrics().rate())}</td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
  </section>
  <section id="definition" data-live>
    <h2>Definition</h2>
    <p class="small muted">
      ${card.job().file() == null ? "Defined by an application" : card.job().file()}
      @if(card.job().skippedTriggerCount() > 0)
        · ${ViewFormatter.formatCount(card.job().skippedTriggerCount(), "trigger")} skipped
      @endif
    </p>
    <pre class="panel">${view.definition().text()}</pre>
  </section>
`)
