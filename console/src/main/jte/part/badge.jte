@import dev.fanout.console.web.ViewFormatter
@param String state
<span class="badge ${ViewFormatter.getCssClass(state)}">${state}</span>
