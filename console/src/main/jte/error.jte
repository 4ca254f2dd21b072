@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param ViewModels.ErrorView view
!{var title = view.status() == 404 ? "Not found" : view.status() >= 500 ? "Not available" : "Nothing was changed";}
@template.part.layout(pageContext = pageContext, title = title, content = @`
  <section class="panel dialog">
    <h1>${title}</h1>
    <p role="alert">${view.message()}</p>
    <p><a href="/">Go to the jobs</a></p>
  </section>
`)
