// Behaviour that markup asks for with a data attribute, since the content security policy allows no inline script.

import { toast } from "./toasts.js";

const YEAR_SECONDS = 365 * 24 * 3600;

function on(name, selector, handle) {
  document.addEventListener(name, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) if (menu !== except) menu.open = false;
}

async function copy(button) {
  if (navigator.clipboard) return navigator.clipboard.writeText(button.dataset.copy);
  // Over plain HTTP, browsers offer only the older way.
  const area = Object.assign(document.createElement("textarea"), { value: button.dataset.copy });
  button.after(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  button.focus();
  if (!copied) throw new Error("The browser refused to copy.");
}

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-dismiss]", (button) => button.closest(".toast").remove());
on("click", "[data-copy]", (button) =>
  copy(button).then(
    () => toast(gettext("Copied.")),
    () => toast(gettext("The browser did not allow copying. Select the text instead."), "error"),
  ),
);
on("click", "[data-back]", (_, event) => {
  if (!document.referrer.startsWith(`${location.origin}/`) || history.length < 2) return;
  event.preventDefault();
  history.back();
});
on("click", "[data-switch-theme]", () => {
  const root = document.documentElement.dataset;
  const dark = root.theme === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : root.theme === "dark";
  root.theme = dark ? "light" : "dark";
  document.cookie = `rollbook_theme=${root.theme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
});
on("click", "body", (_, { target }) => closeMenus(target.closest("summary")?.parentElement));

on("keydown", "body", (_, event) => {
  // While an input method composes Chinese or Vietnamese, Enter and Escape belong to it.
  if (event.isComposing) return;
  const { key, target } = event;
  if (key === "Escape") {
    target.closest("details.menu")?.querySelector("summary").focus();
    closeMenus();
    target.closest("form")?.querySelector("[data-cancel]")?.click();
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form?.requestSubmit();
  } else if (key === "/" && !target.matches("input, textarea, select")) {
    const search = document.querySelector("main [type=search]");
    if (search) event.preventDefault();
    search?.focus();
  }
});

on("dragenter", ".dropzone", (zone) => zone.classList.add("dragging"));
for (const name of ["dragleave", "drop"]) on(name, ".dropzone", (zone) => zone.classList.remove("dragging"));
on("change", ".dropzone", (zone, { target: { files } }) => {
  const several = interpolate(gettext("%s files"), [files.length]);
  zone.querySelector("[data-chosen]").textContent = files.length > 1 ? several : (files[0]?.name ?? "");
});

// A long sidebar, or a row of tabs on a phone, starts where the present page is.
for (const current of document.querySelectorAll(".nav [aria-current], main > .tabs [aria-current]")) {
  const list = current.closest("nav");
  const [inner, outer] = [current, list].map((each) => each.getBoundingClientRect());
  list.scrollBy(Math.max(0, inner.right - outer.right), Math.max(0, inner.bottom - outer.bottom));
}

// Only the browser knows the reader's zone, which serves until they choose one.
const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `rollbook_zone=${zone}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
