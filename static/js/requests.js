// What every htmx request does besides swapping.

import { toast } from "./toasts.js";

const FAILURES = {
  403: gettext("This page has expired. Copy anything that you typed, then reload it."),
  404: gettext("This is no longer here, or you no longer have access to it."),
  413: gettext("This is larger than the server accepts."),
  503: gettext("Rollbook is unavailable for a moment. Try again shortly."),
};
const on = (name, handle) => document.body.addEventListener(name, handle);

on("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "get") return;
  // Filters live in the URL, where blank ones are only noise.
  for (const name of new Set(detail.formData.keys())) {
    if (detail.formData.getAll(name).every((value) => value === "")) detail.formData.delete(name);
  }
});

on("htmx:beforeRequest", ({ target }) => {
  // A complaint about a half-typed filter ends with the next key.
  if (target.matches(".filters")) document.querySelectorAll("#toasts > .error").forEach((each) => each.remove());
});

on("htmx:beforeSwap", ({ detail }) => {
  const { status } = detail.xhr;
  if (status < 400) return;
  detail.isError = false;
  detail.shouldSwap = detail.xhr.getResponseHeader("Rollbook-Swap") !== null;
  const unknown = interpolate(gettext("The server could not do this (error %s). Try again."), [status]);
  if (!detail.shouldSwap) toast(FAILURES[status] ?? unknown, "error");
});

on("htmx:sendError", () => toast(gettext("The server cannot be reached. Check your connection, then try again."), "error"));

// Rows that answered the last search must not stand under the new one.
on("htmx:beforeSend", ({ detail: { elt, target, xhr, requestConfig } }) => {
  if (requestConfig.verb !== "get" || !elt.matches("form") || target.contains(elt)) return;
  const clear = () => {
    if (!target.isConnected) return;
    target.replaceChildren(document.getElementById("failed-template").content.cloneNode(true));
    target.querySelector("[data-retry]").addEventListener("click", () => elt.requestSubmit());
  };
  xhr.addEventListener("error", clear);
  xhr.addEventListener("load", () => {
    const isToast = xhr.getResponseHeader("HX-Retarget") !== null;
    if (xhr.status >= 400 && (isToast || xhr.getResponseHeader("Rollbook-Swap") === null)) clear();
  });
});

on("htmx:afterSettle", ({ target }) => {
  const dialog = document.querySelector("#modal > dialog:not([data-shown])");
  dialog?.toggleAttribute("data-shown");
  dialog?.showModal();
  target.querySelector("[aria-invalid=true]")?.focus();
});

on("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress[data-upload]");
  if (bar && detail.total) Object.assign(bar, { hidden: false, max: detail.total, value: detail.loaded });
});

on("htmx:afterRequest", ({ target }) => target.querySelector("progress[data-upload]")?.toggleAttribute("hidden", true));
