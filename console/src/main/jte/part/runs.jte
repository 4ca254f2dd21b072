@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.PageContext pageContext
@param ViewModels.RunList runList
@param boolean showsJobColumn
!{var runs = runList.page();}
@if(runs.items().isEmpty())
  <p class="empty">No runs yet. Start one with a job's <b>Run now</b>, or with <code>fanout run JOB.yaml</code>.</p>
@else
  <div class="scroll">
    <table>
      <thead>
      <tr>
        <th>Run</th>
        @if(showsJobColumn)
          <th>Job</th>
        @endif
        <th>State</th><th class="desktop-only">Progress</th><th class="numeric desktop-only">Tasks</th><th class="numeric">Dead</th>
        <th class="desktop-only">Cause</th><th>Started</th><th class="numeric desktop-only">Took</th>
      </tr>
      </thead>
      <tbody>
      @for(var run : runs.items())
        <tr>
          <td><a href="/runs/${run.id()}">Run ${run.id()}</a></td>
          @if(showsJobColumn)
            <td class="job-name"><a href="/jobs/${run.job()}">${run.job()}</a></td>
          @endif
          <td>@template.part.badge(ViewFormatter.formatRunState(run, runList.pausedJobs().contains(run.job())))</td>
          <td class="desktop-only meter">@template.part.progressBar(run)</td>
          <td class="numeric desktop-only">${ViewFormatter.formatCount(run.total())}</td>
          <td class="numeric ${run.dead() > 0 ? "error" : "muted"}">${ViewFormatter.formatCount(run.dead())}</td>
          <td class="desktop-only">${run.cause()}</td>
          <td>@template.part.time(run.startedAt())</td>
          <td class="numeric desktop-only">${ViewFormatter.formatRunDuration(run)}</td>
        </tr>
      @endfor
      </tbody>
    </table>
  </div>
@endif
@template.part.pager(pageContext, runs, "runs")
