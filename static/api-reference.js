const domNode = document.getElementById("reference");
const dark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark-mode", dark);
SwaggerUIBundle({ domNode, url: domNode.dataset.spec, validatorUrl: null });
