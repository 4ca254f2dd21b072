@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param ViewModels.Page<?> page
@param String anchor = "main"
@param String firstPageQuery = ""
@if(page.hasPrevious() || page.nextQuery() != null)
  <nav class="pager" aria-label="Pages">
    @if(page.hasPrevious())
      <a id="first-page" href="${pageContext.path()}?${firstPageQuery}#${anchor}">← First page</a>
    @endif
    @if(page.nextQuery() != null)
      <a id="next-page" rel="next" href="${pageContext.path()}?${page.nextQuery()}#${anchor}">Next page →</a>
    @endif
  </nav>
@endif
