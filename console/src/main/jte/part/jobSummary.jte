@import dev.fanout.console.web.ViewModels
@import dev.fanout.console.web.ViewFormatter
@param ViewModels.JobCard card
<div><dt>Next fire time</dt><dd>@template.part.time(card.job().nextFireTime(), card.job().lacksScheduler() ? "no scheduler" : "no schedule")</dd></div>
<div><dt>Last success</dt><dd>@template.part.time(card.job().lastSuccess(), "never")</dd></div>
<div><dt>Workers</dt><dd>${card.lag() == null ? "–" : ViewFormatter.formatCount(card.lag().workers().size())}</dd></div>
