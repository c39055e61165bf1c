// Short messages in the corner. Errors stay until dismissed.

const SHOWN_FOR_MS = 5000;
const toasts = document.getElementById("toasts");

export function toast(text, level = "success") {
  const made = document.getElementById("toast-template").content.firstElementChild.cloneNode(true);
  made.classList.add(level);
  made.querySelector("p").textContent = text;
  toasts.append(made);
}

function present(added) {
  if (!(added instanceof Element)) return;
  for (const other of [...toasts.children]) {
    if (other !== added && other.textContent === added.textContent) other.remove();
  }
  if (!added.matches(".error")) setTimeout(() => added.remove(), SHOWN_FOR_MS);
  // Showing the popover anew lifts it above any open dialog.
  toasts.togglePopover(false);
  toasts.togglePopover(true);
}

new MutationObserver((changes) => changes.forEach((change) => change.addedNodes.forEach(present))).observe(toasts, {
  childList: true,
});
[...toasts.children].forEach(present);
document.body.addEventListener("toast", (event) => toast(event.detail.text));
