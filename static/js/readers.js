// Who may read a collection is one choice: ticking an agent means only those ticked, and "every agent" clears them.

const form = document.querySelector("[name=readers]").form;

form.addEventListener("change", ({ target }) => {
  if (target.name === "agents" && target.checked) form.elements.readers.value = "chosen";
  if (target.name === "readers" && target.value === "everyone") {
    for (const box of form.querySelectorAll("[name=agents]")) box.checked = false;
  }
});
