// Sends photos one at a time, each as a bare request body so that the server spools none to disk.
const form = document.getElementById("predict");
const estimates = document.getElementById("estimates");
let latest = [];
let turn = Promise.resolve();

function notice(text, kind = "") {
  return Object.assign(document.createElement("p"), { className: `notice ${kind}`, textContent: text });
}

async function answer(file, faces) {
  const refusal = (reason) => [notice(`${file.name}: ${reason}`, "error")];
  const limit = Number(form.dataset.maxBytes);
  if (file.size > limit) return refusal(`it is larger than ${limit / 2 ** 20} MB.`);
  try {
    const response = await fetch(`${form.action}?${new URLSearchParams({ name: file.name, faces })}`, {
      method: "POST",
      body: file,
      headers: { "HX-Request": "true" }, // so that a failure comes as a sentence, not a page
    });
    if (response.headers.has("HX-Redirect")) return refusal("you are signed out. Reload the page.");
    const { body } = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) return [...body.children];
    body.querySelector("button")?.remove();
    return refusal(body.textContent.trim());
  } catch {
    return refusal("it could not be sent. Check the connection.");
  }
}

function predict(files) {
  latest = [...files];
  const faces = form.elements.faces.value;
  const places = latest.map((file) => notice(`${file.name}: waiting…`));
  estimates.prepend(...places);
  latest.forEach((file, index) => {
    turn = turn.then(async () => places[index].replaceWith(...(await answer(file, faces))));
  });
}

form.elements.photos.addEventListener("change", ({ target }) => {
  predict(target.files);
  target.value = ""; // or choosing the same file again would do nothing
});
form.elements.faces.addEventListener("change", () => predict(latest));

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type === "drop") predict(event.dataTransfer.files);
  });
}
