// The inputs of records and types: rows that can be added, removed and moved, and a picker for references.

const TYPING_PAUSE_MS = 150;
let pause;

function on(name, selector, handle) {
  document.addEventListener(name, (event) => {
    const element = event.target.closest?.(selector);
    if (element && !event.isComposing) handle(element, event);
  });
}

on("click", "[data-add]", (button) => {
  const template = button.parentElement.querySelector(":scope > template");
  const prefix = `r${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__row__", prefix));
  template.previousElementSibling.querySelector("input:not([type=hidden]), textarea").focus();
});

on("click", "[data-remove]", (button) => {
  button.closest("[data-rows]").querySelector(":scope > [data-add]").focus();
  button.closest("[data-row]").remove();
});

on("click", "[data-move]", (button) => {
  const row = button.closest("[data-row]");
  const up = button.dataset.move === "up";
  const neighbour = up ? row.previousElementSibling : row.nextElementSibling;
  // Moving the neighbour leaves the focus where it is.
  if (neighbour?.matches("[data-row]")) row[up ? "after" : "before"](neighbour);
});

on("keydown", "textarea.growing", (area, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  area.form.requestSubmit();
});

function suggest(input) {
  clearTimeout(pause);
  pause = setTimeout(async () => {
    const words = input.value;
    const answer = await fetch(`${input.dataset.options}&q=${encodeURIComponent(words)}`).catch(() => null);
    const options = answer?.ok && !answer.redirected ? await answer.text() : "";
    if (input.value === words) input.nextElementSibling.innerHTML = options;
  }, TYPING_PAUSE_MS);
}

document.addEventListener("input", ({ target }) => target.matches("[data-options]") && suggest(target));
on("click", "[data-options]", suggest);

on("click", "[data-option]", (option) => {
  const input = option.closest(".picker").querySelector("input");
  input.value = option.dataset.option;
  input.focus();
  option.parentElement.replaceChildren();
});

on("keydown", ".picker", (picker, event) => {
  const stops = [...picker.querySelectorAll("input, button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Enter" && event.target === stops[0] && stops[1] && stops[0].value) {
    event.preventDefault();
    stops[1].click();
  }
});

// In an import's mapping, "Leave out" is a column's first choice, and a new field its last, where it can have one.
on("click", "[data-new-fields]", () => {
  for (const select of document.querySelectorAll(".mapping select[data-may-be-new]")) {
    if (select.selectedIndex === 0) select.selectedIndex = select.length - 1;
  }
});

// Among an import's questions, the likeliest record stands first after the row.
on("click", "[data-first-candidates]", () => {
  for (const answers of document.querySelectorAll(".answers:not(:has(:checked))")) {
    answers.querySelector("td + td input").checked = true;
  }
});
