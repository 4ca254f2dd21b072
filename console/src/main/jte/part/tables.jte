@import dev.fanout.api.RunSummary
@import dev.fanout.console.web.ViewFormatter
@param RunSummary run
@if(!run.tables().isEmpty())
  <h2>Tables</h2>
  <div class="scroll">
    <table>
      <thead>
      <tr><th>Table</th><th class="numeric">Inserted</th><th class="numeric">Updated</th><th class="numeric">Unchanged</th><th class="numeric">Removed</th></tr>
      </thead>
      <tbody>
      @for(var table : run.tables().entrySet())
        !{var counts = table.getValue();}
        <tr>
          <th scope="row">${table.getKey()}</th>
          <td class="numeric">${ViewFormatter.formatCount(counts.inserted())}</td>
          <td class="numeric">${ViewFormatter.formatCount(counts.updated())}</td>
          <td class="numeric">${ViewFormatter.formatCount(counts.unchanged())}</td>
          <td class="numeric">${ViewFormatter.formatCount(counts.removed())}</td>
        </tr>
      @endfor
      </tbody>
    </table>
  </div>
  @for(var table : run.tables().entrySet())
    @if(table.getValue().removalSkipped() != null)
      <p class="notice warning">Missing rows were kept in ${table.getKey()}: ${table.getValue().removalSkipped()}.</p>
    @endif
  @endfor
@endif
