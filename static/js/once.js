// A double click, or Enter pressed twice, sends a form once.

// A form that answers with a download stays on the page, and nothing tells when that has begun.
const DOWNLOAD_MS = 30_000;
const SENDS = "[hx-post], :is(form[hx-post], form[method=post]) button:not([type=button])";
let leaving = false;

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function setBusy(form, busy) {
  form.ariaBusy = busy ? "true" : null;
}

// The first answer may have come already, and put another button under the pointer.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button, a")?.matches(`${SENDS}, a.button, [data-open]`)) swallow(event);
  },
  true,
);

document.addEventListener(
  "submit",
  (event) => {
    if (leaving || event.target.ariaBusy) swallow(event);
  },
  true,
);

// Only a plain form's event gets here without htmx having taken it.
window.addEventListener("submit", ({ target, defaultPrevented }) => {
  if (defaultPrevented || target.method !== "post") return;
  setBusy(target, true);
  setTimeout(() => setBusy(target, false), DOWNLOAD_MS);
});

document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.verb !== "get" && (leaving || event.detail.elt.ariaBusy)) event.preventDefault();
});

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  if (requestConfig.verb === "get" || !elt.matches("form, button")) return;
  setBusy(elt, true);
  xhr.addEventListener("loadend", () => {
    leaving ||= xhr.getResponseHeader("HX-Redirect") !== null;
    setBusy(elt, leaving);
  });
});

function release() {
  leaving = false;
  for (const each of document.querySelectorAll("[aria-busy]")) setBusy(each, false);
}

// Coming back to the page, or stopping it from leaving, frees its forms.
window.addEventListener("pageshow", release);
window.addEventListener("hashchange", release);
window.navigation?.addEventListener("navigateerror", release);
