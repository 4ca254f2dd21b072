@import dev.fanout.console.web.ViewModels
@param ViewModels.PageContext pageContext
@param String view
@template.part.layout(pageContext = pageContext, title = "Sign in", hasNavigation = false, content = @`
  <noscript><p class="panel dialog">The console needs JavaScript.</p></noscript>
  <form id="sign-in" class="panel dialog" method="post" hidden>
    <h1>Sign in</h1>
    <p>Open the link that Fanout printed when it started, or enter the token from <code>FANOUT_TOKEN</code>.</p>
    @if(!view.isEmpty())
      <p class="notice error" role="alert">${view}</p>
    @endif
    <label>Token <input name="token" type="password" autocomplete="current-password" required></label>
    <p><button class="primary">Sign in</button></p>
  </form>
`)
