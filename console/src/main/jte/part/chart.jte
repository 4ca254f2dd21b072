@import dev.fanout.console.web.Chart
@import dev.fanout.console.web.ViewFormatter
@param Chart chart
@if(chart.isEmpty())
  <p class="chart empty">Lag and rate appear here once a run has lasted a few seconds.</p>
@else
  <figure class="chart">
    <figcaption class="justified small">
      <span><i class="legend-marker lag"></i>Lag <span class="muted">up to ${ViewFormatter.formatCount(chart.getPeakLag())}</span></span>
      <span><i class="legend-marker rate"></i>Rate <span class="muted">up to ${ViewFormatter.formatRate(chart.getPeakRate())}</span></span>
    </figcaption>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      <path class="area" d="${chart.buildLagPath()} V100 H0 Z"/>
      <path class="lag" d="${chart.buildLagPath()}"/>
      <path class="rate" d="${chart.buildRatePath()}"/>
    </svg>
    <p class="justified small muted">
      @template.part.time(chart.getStartTime())
      @template.part.time(chart.getEndTime())
    </p>
  </figure>
@endif
