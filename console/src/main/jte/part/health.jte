@import dev.fanout.console.web.ViewModels
@param ViewModels.JobCard card
@template.part.badge(state = card.lag() == null ? "not measured" : card.lag().health().getLabel())
