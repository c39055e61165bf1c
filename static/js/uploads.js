// Sends chosen files one at a time, so that each has its own progress and one refusal stops no other.

const MB = 1024 * 1024;
const form = document.querySelector("form[data-uploader]");
let queue = Promise.resolve();
let waiting = 0;

function copyOf(template, text) {
  const element = form.querySelector(template).content.firstElementChild.cloneNode(true);
  element.querySelector("[dir]").textContent = text;
  return element;
}

// Resolves to why the file was refused, or to nothing.
function send(file, bar) {
  const most = Number(form.dataset.mostBytes);
  if (file.size > most) return interpolate(gettext("It is larger than %s MB. Split it into smaller files."), [+(most / MB).toPrecision(4)]);
  const body = new FormData(form);
  body.set("file", file);
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  // A refusal then comes as one sentence, not as a page.
  request.setRequestHeader("HX-Request", "true");
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
  return new Promise((resolve) => {
    request.onerror = () => resolve(gettext("It could not be sent. Check your connection, and that it is not a folder."));
    request.onload = () => {
      if (request.status === 204) return resolve();
      if (request.status === 413) return resolve(gettext("It is larger than the server accepts. Split it into smaller files."));
      const said = request.getResponseHeader("Rollbook-Swap") && request.response?.body.textContent.trim();
      resolve(said || gettext("The server did not take it. Reload the page, then try again."));
    };
    request.send(body);
  });
}

form?.elements.file.addEventListener("change", ({ target }) => {
  const list = form.querySelector("[data-uploads]");
  if (!waiting) list.replaceChildren();
  for (const file of target.files) {
    const row = list.appendChild(copyOf("[data-sending]", file.name));
    const bar = Object.assign(row.querySelector("progress"), { value: 0 });
    waiting += 1;
    queue = queue.then(async () => {
      const refusal = await send(file, bar);
      waiting -= 1;
      if (refusal) return row.replaceWith(copyOf("[data-refused]", `${file.name}: ${refusal}`));
      row.remove();
      document.body.dispatchEvent(new Event("uploaded"));
    });
  }
  // The same file can then be chosen again.
  target.value = "";
});

// The zone keeps its hint, since the list below it names the files.
form?.addEventListener("change", (event) => event.stopPropagation());

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
