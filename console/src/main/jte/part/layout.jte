@import dev.fanout.console.web.ViewModels
@import gg.jte.Content
@param ViewModels.PageContext pageContext
@param String title
@param Content content
@param boolean hasNavigation = true
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${title} · Fanout</title>
  <link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24' fill='none' stroke='%233d63dd' stroke-width='3' stroke-linecap='round'%3E%3Cpath d='M3 12h18M3 12c9 0 7-8 18-8M3 12c9 0 7 8 18 8'/%3E%3C/svg%3E">
  $unsafe{"<style>" + pageContext.getStylesheet() + "</style>"}
  <script src="/console.js" defer></script>
</head>
<body>
<a class="skip-link" href="#main">Skip to the content</a>
<header class="site-header">
  <a class="brand" href="/"><svg viewBox="0 0 24 24" aria-hidden="true"><path d="M3 12h18M3 12c9 0 7-8 18-8M3 12c9 0 7 8 18 8"/></svg>Fanout</a>
  @if(hasNavigation)
    <nav aria-label="Sections">
      <a href="/" aria-current="${pageContext.path().equals("/") || pageContext.path().startsWith("/jobs") ? "page" : null}">Jobs</a>
      <a href="/runs" aria-current="${pageContext.path().startsWith("/runs") ? "page" : null}">Runs</a>
      <a href="/workers" aria-current="${pageContext.path().startsWith("/workers") ? "page" : null}">Workers</a>
        </nav>
        <form id="sign-out"><button>Sign out</button></form>
  @endif
</header>
<p id="offline" class="banner" role="status" hidden>Fanout is not responding, so this page is out of date. Retrying…</p>
<main id="main">
  ${content}
</main>
</body>
</html>
