const FIRST = ["Studies", "Import", "Results", "Rating"];
const rank = (tag) => (FIRST.includes(tag) ? FIRST.indexOf(tag) : FIRST.length);
const domNode = document.getElementById("reference");

const dark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark-mode", dark);
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.spec,
  validatorUrl: null, // it is a third party
  tagsSorter: (a, b) => rank(a) - rank(b),
});
