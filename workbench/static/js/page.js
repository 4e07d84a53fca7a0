// The behaviour of what every page shares: dialogs, toasts, filters, the theme and the narrow menu.
const TOAST_MS = 6000;
const DOUBLE_CLICK_MS = 2000;
const YEAR_SECONDS = 365 * 24 * 3600;

function fade(toast) {
  // An error stays until it is dismissed: it may be the only sign that an action did not happen.
  if (!toast.classList.contains("error")) setTimeout(() => toast.remove(), TOAST_MS);
}

function showToast(text, level) {
  const toast = Object.assign(document.createElement("div"), { className: `toast ${level}`, textContent: text });
  const dialog = document.querySelector("dialog[open]");
  dialog?.querySelector(".toast")?.remove();
  (dialog ?? document.querySelector(".toasts")).append(toast);
  fade(toast);
}

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
  document.dispatchEvent(new Event("themechange"));
}

// The browser would focus the close button, which comes first; people open a dialog to type.
function openDialog(dialog) {
  dialog.showModal();
  const body = dialog.querySelector(".dialog-body");
  (body.querySelector("[autofocus]") ?? body.querySelector("input:not([type=hidden]), select, textarea, .primary"))?.focus();
}

const clicks = {
  "[data-dialog]": (button) => openDialog(document.getElementById(button.dataset.dialog)),
  "[data-close]": (button) => button.closest("dialog").close(),
  "[data-theme-switch]": switchTheme,
  "[data-menu]": (button) => button.setAttribute("aria-expanded", button.closest(".sidebar").classList.toggle("open")),
  "[data-select-all]": (box) => {
    for (const other of box.closest("table").querySelectorAll("tbody input[type=checkbox]")) other.checked = box.checked;
  },
  ".toast": (toast) => toast.remove(),
};

document.addEventListener("click", (event) => {
  for (const [selector, act] of Object.entries(clicks)) {
    const element = event.target.closest(selector);
    if (element) act(element);
  }
});
document.addEventListener("change", ({ target }) => {
  const form = target.closest("form[data-autosubmit]");
  // A date changes with every digit that is typed, so it waits for Enter or for the button.
  if (target.type?.startsWith("date")) form?.querySelector("button.visually-hidden")?.setAttribute("class", "btn primary");
  else form?.requestSubmit();
});
// A preview carries the values that it was made from, so it must go as soon as one of them is edited.
document.addEventListener("input", ({ target }) => {
  const preview = document.getElementById(target.form?.dataset.outdates);
  if (!preview) return;
  preview.remove();
  target.form.querySelector(".form-actions .btn").classList.add("primary");
  showToast("You have changed a value. Preview it again to propose it.", "info");
});

// From the moment that a form is sent, or an answer sends the browser on, a second click must send nothing.
let leavingSince = -Infinity;
const isLeaving = () => performance.now() - leavingSince < DOUBLE_CLICK_MS;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  if ("download" in event.target.dataset) return; // The page stays, and so must go on taking clicks.
  if (isLeaving()) event.preventDefault();
  else leavingSince = performance.now();
});
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  if (xhr.getResponseHeader("HX-Redirect") || xhr.getResponseHeader("HX-Refresh")) leavingSince = performance.now();
});

const isAction = (event) => event.detail.requestConfig.verb === "post";
document.addEventListener("toast", (event) => showToast(event.detail.text, event.detail.level));
document.addEventListener("htmx:responseError", (event) => {
  const answer = `The server answered ${event.detail.xhr.status}.`;
  if (isAction(event)) showToast(`${answer} That may not have been done: load the page again to see.`, "error");
  else showToast(answer, "warning");
});
document.addEventListener("htmx:sendError", (event) => {
  if (isAction(event)) showToast("Tieout cannot be reached, so that may not have been done.", "error");
  else showToast("Tieout cannot be reached. This page may be out of date.", "warning");
});

// A panel that refreshes itself holds still only while it is hidden or somebody is reading from it with the mouse.
// Whoever walks through it with the keyboard keeps their place.
const PLACES = ["[data-row]", "a[href], [tabindex]"];
let kept = null;

document.addEventListener("htmx:beforeRequest", (event) => {
  const panel = event.target;
  const isHeld = document.hidden || panel.querySelector(".chart:hover") || !getSelection().isCollapsed;
  if (isLeaving() || (panel.matches("[data-calm]") && isHeld)) event.preventDefault();
});
document.addEventListener("htmx:beforeSwap", ({ target: panel }) => {
  if (!panel.matches("[data-calm]")) return;
  const [rows, stops] = PLACES.map((selector) => [...panel.querySelectorAll(selector)]);
  kept = { id: panel.id, row: rows.findIndex((row) => row.matches(".current")), stop: stops.indexOf(document.activeElement) };
});

function returnToPlace(panel) {
  if (panel.id !== kept?.id) return;
  const [rows, stops] = PLACES.map((selector) => panel.querySelectorAll(selector));
  rows[kept.row]?.classList.add("current");
  stops[kept.stop]?.focus({ preventScroll: true });
}

function prepare(root) {
  for (const dialog of [root, ...root.querySelectorAll("dialog")]) {
    if (dialog.matches("dialog[data-show]")) {
      delete dialog.dataset.show;
      openDialog(dialog);
    }
  }
  // A table that scrolls sideways must be reachable without a mouse.
  for (const wrap of root.querySelectorAll(".table-wrap")) {
    if (wrap.scrollWidth > wrap.clientWidth) wrap.tabIndex = 0;
  }
}

document.addEventListener("htmx:afterSettle", ({ target }) => {
  prepare(target);
  returnToPlace(target);
});
prepare(document.body);
document.querySelectorAll(".toast").forEach(fade);
