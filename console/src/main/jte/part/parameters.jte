@import dev.fanout.console.web.ViewModels
@import dev.fanout.dsl.params.ParameterType
@param ViewModels.RunForm view
@if(!view.job().parameters().declared().isEmpty())
  <fieldset>
    <legend>Parameters</legend>
    @for(var parameter : view.job().parameters().declared())
      !{var field = "param." + parameter.name();}
      <label>${parameter.name()}
        @if(parameter.type() == ParameterType.BOOLEAN)
          <select name="${field}"><option>false</option><option selected="${view.getField(field).equals("true")}">true</option></select>
        @else
          <input name="${field}" value="${view.getField(field)}" placeholder="${parameter.type().getDescription()}" required="${parameter.defaultValue() == null}">
        @endif
        <span class="muted small">${parameter.description()}</span>
      </label>
    @endfor
  </fieldset>
@endif
