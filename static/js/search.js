// The search box that Ctrl-K opens on every page, and the arrow keys in it and on the search page.

let box;

function open() {
  if (!box) {
    box = document.body.appendChild(document.getElementById("search-box").content.firstElementChild.cloneNode(true));
    htmx.process(box);
  }
  document.querySelector("#sidebar:popover-open")?.hidePopover();
  box.showModal();
  box.querySelector("input").select();
}

function move(area, event) {
  const stops = [...area.querySelectorAll("input[type=search], .rows a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
  } else if (event.key === "Escape" && area === box) {
    // A search field would otherwise spend the first Escape on clearing itself.
    event.preventDefault();
    box.close();
  } else if (event.target.matches("a") && /^(\S|Backspace)$/.test(event.key) && !event.ctrlKey && !event.metaKey) {
    stops[0].focus();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const area = event.target.closest("[data-search]");
  if (event.key?.toLowerCase() === "k" && (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey) {
    event.preventDefault();
    if (box?.open) box.close();
    else open();
  } else if (area) {
    move(area, event);
  }
});

for (const link of document.querySelectorAll("[data-open-search]")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    open();
  });
}

if (/Mac|iPad/.test(navigator.platform)) document.querySelector("[data-open-search] kbd").textContent = "⌘K";
