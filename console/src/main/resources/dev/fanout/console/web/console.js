// Requests pages with the console's token, and periodically refreshes the elements marked data-live. The token is in
// localStorage, which belongs to one origin. A cookie would also go to the other ports of the host.
const REFRESH_INTERVAL_MILLIS = 2000;
const REQUEST_TIMEOUT_MILLIS = 15000;
const SESSION_KEY = "fanout-session";
const SESSION_MILLIS = 30 * 24 * 3600 * 1000;

function saveToken(token) {
  const headerValue = token.trim().replace(/[^!-~]/g, "?");
  localStorage.setItem(SESSION_KEY, JSON.stringify({ token: headerValue, expiresAt: Date.now() + SESSION_MILLIS }));
}

function findToken() {
  const session = JSON.parse(localStorage.getItem(SESSION_KEY));
  return session?.expiresAt > Date.now() ? session.token : null;
}

// Returns null if Fanout does not respond.
async function fetchPage(url, options) {
  try {
    const headers = findToken() ? { "X-Fanout-Token": findToken() } : {};
    const response = await fetch(url, { ...options, headers });
    return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
  } catch {
    return null;
  }
}

const getPageAddress = (url) => url.pathname + url.search;

// Each navigation increments the count, so that the late response to an earlier request is ignored.
let navigationCount = 0;
let displayedAddress = getPageAddress(location);
let isAwaitingPage = false;

function showSignInForm() {
  const form = document.getElementById("sign-in");
  if (form) {
    form.hidden = false;
    form.elements.token.focus();
  }
}

// Displays the response to a request. After a POST, the address is that of the redirect, so Back never posts again.
async function openPage(url, { body, isNewEntry = false } = {}) {
  const navigation = ++navigationCount;
  document.documentElement.ariaBusy = "true";
  const result = await fetchPage(url, body && { method: "POST", body });
  if (navigation !== navigationCount) {
    return;
  }
  document.documentElement.ariaBusy = null;
  if (!result) {
    document.getElementById("offline").hidden = false;
    isAwaitingPage ||= !isNewEntry;
    return;
  }
  const target = body ? (result.response.redirected ? result.response.url : location.href) : url;
  const isSamePage = result.response.ok && getPageAddress(new URL(target)) === displayedAddress;
  if (isNewEntry && !isSamePage) {
    history.replaceState({ scrollY }, "");
    history.pushState(null, "", target);
  }
  displayedAddress = result.response.ok ? getPageAddress(location) : null;
  isAwaitingPage = result.response.status === 503 && !body;
  document.title = result.page.title;
  document.body = result.page.body;
  showSignInForm();
  const anchor = document.getElementById(location.hash.slice(1));
  if (anchor && !history.state) {
    anchor.scrollIntoView();
  } else if (!isSamePage || !isNewEntry) {
    scrollTo(0, history.state?.scrollY ?? 0);
  }
}

// A control with another id or target is another control, so it is never reused.
function isSameNode(node, updated) {
  const getKey = (it) => [it.nodeName, ...["id", "href", "action"].map((name) => it.getAttribute?.(name))].join();
  return getKey(node) === getKey(updated);
}

function isSelected(node) {
  return !getSelection().isCollapsed && getSelection().containsNode(node, true);
}

// Changes only what differs, so that a selection, the focus and scroll positions are kept. Selected text is not changed.
function patchNode(node, updated) {
  if (!isSameNode(node, updated)) {
    node.replaceWith(updated);
  } else if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== updated.nodeValue && !isSelected(node)) {
      node.nodeValue = updated.nodeValue;
    }
  } else if (!node.isEqualNode(updated)) {
    node.getAttributeNames().forEach((name) => updated.hasAttribute(name) || node.removeAttribute(name));
    updated.getAttributeNames().forEach((name) => node.setAttribute(name, updated.getAttribute(name)));
    const children = [...node.childNodes];
    const updatedChildren = [...updated.childNodes];
    children.slice(updatedChildren.length).forEach((child) => child.remove());
    updatedChildren.forEach((child, i) => (i < children.length ? patchNode(children[i], child) : node.append(child)));
  }
}

// A focused control that has moved, for example to the next row, is focused again.
function updateElement(element, updated) {
  const getControlKey = (control) => control.id || control.getAttribute("href");
  const focused = document.activeElement;
  const listMatchingControls = () =>
    [...element.querySelectorAll("a, button")].filter((control) => getControlKey(control) === getControlKey(focused));
  const focusIndex = listMatchingControls().indexOf(focused);
  patchNode(element, updated ?? element);
  listMatchingControls()[focusIndex]?.focus({ preventScroll: true });
}

// A button that is replaced between pointerdown and pointerup receives no click event.
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const eventType of ["pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(eventType, () => (isPressed = false));
}

async function refreshPage() {
  const navigation = navigationCount;
  if (isAwaitingPage && !document.documentElement.ariaBusy) {
    await openPage(location.href);
  } else if (!document.hidden && !document.documentElement.ariaBusy && document.querySelector("[data-live]")) {
    const result = await fetchPage(location.href, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MILLIS) });
    if (navigation === navigationCount) {
      await applyRefresh(result);
    }
  }
  setTimeout(refreshPage, REFRESH_INTERVAL_MILLIS);
}

async function applyRefresh(result) {
  if ([401, 404].includes(result?.response.status)) {
    return openPage(location.href);
  }
  document.getElementById("offline").hidden = Boolean(result?.response.ok);
  if (result?.response.ok && !isPressed) {
    document
      .querySelectorAll("[data-live]")
      .forEach((element) => updateElement(element, result.page.getElementById(element.id)));
  }
}

// A preview describes the form as it was submitted, so an edit removes the preview and its confirmation.
addEventListener("input", () => document.getElementById("preview")?.remove());

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  const isAnchor = link?.hash && getPageAddress(link) === getPageAddress(location);
  if (link && !opensElsewhere && !isAnchor) {
    event.preventDefault();
    openPage(link.href, { isNewEntry: true });
  }
});

addEventListener("popstate", () => getPageAddress(location) === displayedAddress || openPage(location.href));

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const fields = new URLSearchParams(new FormData(form));
  // A second submission is ignored while a request is in flight.
  if (document.documentElement.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    return;
  }
  if (form.id === "sign-in") {
    saveToken(fields.get("token"));
    openPage(location.href);
  } else if (form.id === "sign-out") {
    localStorage.removeItem(SESSION_KEY);
    openPage(location.href);
  } else if (form.method === "post") {
    openPage(form.action, { body: fields, isNewEntry: true });
  } else {
    openPage(Object.assign(new URL(form.action), { search: fields }).href, { isNewEntry: true });
  }
});

const linkToken = location.pathname === "/" && new URLSearchParams(location.search).get("token");
if (linkToken) {
  saveToken(linkToken);
  history.replaceState(null, "", "/");
}
if (findToken()) {
  openPage(location.href);
} else {
  showSignInForm();
}
setTimeout(refreshPage, REFRESH_INTERVAL_MILLIS);
