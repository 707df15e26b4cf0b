// The Import page's drop zones: gather the chosen files, and show how their upload is going.
import { packed, upload } from "./import-upload.js";

let sending = 0;
addEventListener("beforeunload", (event) => sending && event.preventDefault());
// A drop that misses its zone would otherwise leave the page for the file.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

for (const form of document.querySelectorAll("[data-upload]")) {
  form.addEventListener("dragover", () => form.classList.add("over"));
  form.addEventListener("dragleave", () => form.classList.remove("over"));
  form.addEventListener("drop", ({ dataTransfer }) => {
    form.classList.remove("over");
    // The items are readable only during the event.
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
    send(form, () => filesIn(dropped, ""));
  });
  form.addEventListener("change", async ({ target }) => {
    if (target.type !== "file") return;
    const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
    await send(form, () => files);
    target.value = "";
  });
}

/** Each file below the entries, as [path, file]. */
async function filesIn(entries, above) {
  const found = await Promise.all(entries.map(async (entry) => {
    const path = above + entry.name;
    if (entry instanceof File) return [[path, entry]];
    if (entry.isFile) return [[path, await new Promise((...ends) => entry.file(...ends))]];
    const reader = entry.createReader();
    const children = [];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
      children.push(...some); // a reader gives 100 at a time
    }
    return filesIn(children, `${path}/`);
  }));
  return found.flat();
}

async function send(form, gather) {
  const panel = form.querySelector("[data-sending]");
  if (!panel.hidden) return;
  const [status, bar, cancel] = panel.children;
  const problem = form.querySelector("[data-problem]");
  const stop = new AbortController();
  cancel.onclick = () => stop.abort();
  status.textContent = "Listing the files";
  bar.removeAttribute("value");
  [panel.hidden, problem.hidden] = [false, true];
  sending += 1;
  let page;
  try {
    const files = await gather();
    const parts = partsOf(form, files);
    const tops = [...new Set(files.map(([path]) => path.split("/")[0]))];
    const source = tops[0] + (tops.length > 1 ? ` and ${tops.length - 1} more` : "");
    page = await upload(form, source, parts, stop.signal, (sent, size) => {
      bar.value = sent / size;
      status.textContent = `Sending ${source}: ${megabytes(sent)} of ${megabytes(size)} MB`;
    });
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = stop.signal.aborted;
  }
  panel.hidden = true;
  sending -= 1;
  if (page && !sending) location.assign(page);
}

function partsOf(form, files) {
  if (form.dataset.upload !== "faces") {
    if (files.length !== 1) throw new Error("Choose one table at a time.");
    return [files[0][1]];
  }
  const visible = files.filter(([path]) => !path.includes("/."));
  const most = Number(form.dataset.maxFiles);
  if (!visible.length) throw new Error("There are no files to import.");
  if (visible.length > most) {
    throw new Error(`There are more than ${most.toLocaleString("en")} files. Import them in parts.`);
  }
  return packed(visible, Number(form.dataset.maxFile));
}

function megabytes(bytes) {
  return (bytes / 2 ** 20).toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
}
