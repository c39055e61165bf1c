const target = document.getElementById("api");
SwaggerUIBundle({ domNode: target, url: target.dataset.schema, deepLinking: true, validatorUrl: null, defaultModelsExpandDepth: 0 });
