@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@import dev.fanout.store.cluster.WorkerRepository
@param ViewModels.PageContext pageContext
@param ViewModels.Overview view
@template.part.layout(pageContext = pageContext, title = "Jobs", content = @`
  <div id="overview" data-live>
    <div class="page-header">
      <h1>Jobs</h1>
      <a class="muted" href="/workers">
        ${ViewFormatter.formatCount(view.workers().size(), "worker")} ·
        ${view.workers().stream().mapToInt(WorkerRepository.Report::running).sum()} of
        ${ViewFormatter.formatCount(view.workers().stream().mapToInt(WorkerRepository.Report::threads).sum(), "thread")} busy
      </a>
    </div>
    @for(var file : view.invalidFiles())
      <div class="notice error"><b>A job file has never loaded.</b><pre>${file.error()}</pre></div>
    @endfor
    @if(view.jobs().items().isEmpty())
      <section class="panel dialog">
        <h2>No jobs yet</h2>
        <p>Save a file like this one in the scheduler's job directory, and it appears here within a second.</p>
        <pre>name: squares
steps:
  - each: n
    range: {from: 1, to: 10}
    fields: {n: ., square: . * .}
    save: {table: square, key: n}</pre>
        <p>Or run any job file with <code>fanout run JOB.yaml</code>.</p>
      </section>
    @endif
    <div class="cards">
      @for(var card : view.jobs().items())
        <article class="panel card">
          <div class="justified">
            <h2><a href="/jobs/${card.name()}">${card.name()}</a></h2>
            @template.part.health(card)
          </div>
          @template.part.notices(card)
          @if(card.run() == null)
            <p class="small muted">The job has not run yet.</p>
          @else
            <div>
              <p class="justified small">
                <a href="/runs/${card.run().id()}">Run ${card.run().id()}</a>
                !{var state = ViewFormatter.formatRunState(card.run(), card.job().paused());}
                <span class="${ViewFormatter.getCssClass(state)}">${state}</span>
              </p>
              @template.part.progress(card.run(), card.lag(), card.job().paused())
            </div>
          @endif
          @template.part.chart(card.chart())
          <dl class="properties">@template.part.jobSummary(card)</dl>
        </article>
      @endfor
    </div>
    @template.part.pager(pageContext, view.jobs())
  </div>
`)
