@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param ViewModels.RunList view
@template.part.layout(pageContext = pageContext, title = "Runs", content = @`
  <div class="page-header"><h1>Runs</h1></div>
  <div id="runs" data-live>@template.part.runs(pageContext, view, true)</div>
`)
