// A list of records: ticking its rows, and dragging the cards of its board.

let dragged;

document.addEventListener("change", ({ target }) => {
  const form = target.closest("#ticked");
  if (!form) return;
  const [page, all] = ["[data-tick-all]", "[name=all]"].map((selector) => form.querySelector(selector));
  const rows = [...form.querySelectorAll("[name=record]")];
  if (target === page || target === all) for (const row of rows) row.checked = target.checked;
  const count = rows.filter((row) => row.checked).length;
  page.checked = count === rows.length;
  page.indeterminate = count > 0 && !page.checked;
  if (all && !page.checked) all.checked = false;
  form.querySelector("[data-ticked]").textContent = all?.checked ? "All selected" : `${count} selected`;
});

document.addEventListener("dragstart", ({ target, dataTransfer }) => {
  dragged = target.closest?.(".lane > [draggable]");
  if (dragged) dataTransfer.effectAllowed = "move";
});
document.addEventListener("dragend", () => (dragged = null));
document.addEventListener("dragover", (event) => {
  if (dragged && event.target.closest?.("[data-lane]")) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  const lane = event.target.closest?.("[data-lane]");
  if (!dragged || !lane) return;
  event.preventDefault();
  if (lane.contains(dragged)) return;
  // The same way as by keyboard.
  const select = dragged.querySelector("select");
  select.value = lane.dataset.lane;
  select.dispatchEvent(new Event("change", { bubbles: true }));
});

// Whether it was saved, proposed or refused, the board then shows what is so.
document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.matches("[data-card]")) document.body.dispatchEvent(new Event("card-moved"));
});
