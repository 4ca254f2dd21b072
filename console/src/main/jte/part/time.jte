@import dev.fanout.console.web.ViewFormatter
@import java.time.Instant
@param Instant time
@param String placeholder = "–"
@if(time == null)
  <span class="muted">${placeholder}</span>
@else
  <time datetime="${time.toString()}" title="${ViewFormatter.formatTimestamp(time)}">${ViewFormatter.formatRelativeTime(time)}</time>
@endif
