@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.PageContext pageContext
@param ViewModels.Page<ViewModels.WorkerView> view
@template.part.layout(pageContext = pageContext, title = "Workers", content = @`
  <div class="page-header"><h1>Workers</h1></div>
  <div id="workers" data-live>
    @if(view.items().isEmpty())
      <p class="empty">No worker is running. Start one with <code>fanout worker</code>, or <code>docker compose up --scale worker=3</code>.</p>
    @else
      <div class="scroll">
        <table>
          <thead>
          <tr>
            <th>Worker</th><th>State</th><th class="numeric">Busy threads</th><th class="desktop-only"><span class="visually-hidden">Proportion</span></th>
            <th class="numeric desktop-only">Buffered tasks</th><th>Partitions</th><th class="desktop-only">Handlers</th><th>Last heartbeat</th>
          </tr>
          </thead>
          <tbody>
          @for(var worker : view.items())
            !{var report = worker.heartbeat().report();}
            !{var isAlive = worker.heartbeat().alive();}
            <tr>
              <th scope="row">${report.name()}</th>
              <td>@template.part.badge(isAlive ? "up" : "gone")</td>
              <td class="numeric">${isAlive ? report.running() + " of " + report.threads() : "–"}</td>
              <td class="desktop-only meter"><div class="bar"><span class="active" style="width: ${ViewFormatter.formatPercent(isAlive ? report.running() : 0, report.threads())}"></span></div></td>
              <td class="numeric desktop-only">${isAlive ? ViewFormatter.formatCount(report.bufferedCount()) : "–"}</td>
              <td class="small wrap">
                @for(var job : worker.partitions().entrySet())
                  <div><a href="/jobs/${job.getKey()}#partitions">${job.getKey()}</a> ${ViewFormatter.formatRanges(job.getValue())}</div>
                @else
                  <span class="muted">–</span>
                @endfor
              </td>
              <td class="desktop-only wrap">${report.handlers().isEmpty() ? "–" : String.join(", ", report.handlers())}</td>
              <td>@template.part.time(worker.heartbeat().heartbeatAt())</td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
    @template.part.pager(pageContext, view)
  </div>
`)
