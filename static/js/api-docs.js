const root = document.documentElement;
const { theme } = root.dataset;
root.classList.toggle("dark-mode", theme === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark");

const target = document.getElementById("api");
SwaggerUIBundle({ domNode: target, url: target.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: 0 });
