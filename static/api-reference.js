const FIRST = ["Studies", "Import", "Results", "Rating"];
const rank = (tag) => (FIRST.includes(tag) ? FIRST.indexOf(tag) : FIRST.length);
const domNode = document.getElementById("reference");

const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

// What Swagger UI leaves unnamed or out of the keyboard's reach, as it draws each part.
const REPAIRS = {
  "[data-param-name] :is(input, select)": (field) => (field.ariaLabel = field.closest("tr").dataset.paramName),
  ".opblock-section-request-body :is(textarea, input)": (field) => (field.ariaLabel = "Request body"),
  ".close-modal": (button) => (button.ariaLabel = "Close"),
  ".copy-to-clipboard button": (button) => (button.ariaLabel ??= "Copy"),
  ".modal-btn": (button) => (button.ariaLabel = null), // its label contradicts its text
  "pre.microlight": (code) => (code.tabIndex = 0),
};
new MutationObserver(() => {
  for (const [selector, repair] of Object.entries(REPAIRS)) domNode.querySelectorAll(selector).forEach(repair);
}).observe(domNode, { childList: true, subtree: true });

SwaggerUIBundle({
  domNode,
  url: domNode.dataset.spec,
  validatorUrl: null, // it is a third party
  syntaxHighlight: false, // its colours are inline styles with too little contrast
  operationsSorter: "alpha",
  tagsSorter: (a, b) => rank(a) - rank(b),
  onComplete: () => (domNode.ariaBusy = null),
});
