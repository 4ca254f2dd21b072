@param String path
@param String label
@param String cssClass = null
@param String confirmation = null
<form method="post" action="${path}" data-confirm="${confirmation}">
  <button id="${path}" class="${cssClass}">${label}</button>
</form>
