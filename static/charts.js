// Draws each chart card's spec, and again when its width or the colour scheme changes.
const OPTIONS = {
  ast: true, // interprets expressions, as the Content-Security-Policy forbids eval
  renderer: "svg",
  actions: false,
  defaultStyle: false,
  tooltip: { disableDefaultStyle: true },
};
const drawn = new Map(); // by plot: its width, and the promise of its view

function themed(text) {
  const style = getComputedStyle(document.documentElement);
  const fill = (_, value) => {
    const name = typeof value === "string" && value.match(/^var\((--[\w-]+)\)$/)?.[1];
    return (name && style.getPropertyValue(name).trim()) || value;
  };
  const { datasets, ...spec } = JSON.parse(text);
  return { ...JSON.parse(JSON.stringify(spec), fill), datasets };
}

async function embed(plot, width, previous) {
  (await previous)?.finalize();
  if (!plot.isConnected || drawn.get(plot).width !== width) return null; // overtaken while it waited
  const spec = { ...themed(plot.nextElementSibling.textContent), width };
  const result = await vegaEmbed(plot, spec, OPTIONS);
  plot.querySelector("svg").setAttribute("aria-hidden", "true"); // the plot itself is the labelled image
  result.view.addEventListener("click", (_, item) => {
    if (item?.datum?.face_id) location.href = `${plot.dataset.faces}/${item.datum.face_id}`;
  });
  return result;
}

function draw(plot) {
  const width = plot.clientWidth;
  if (width) drawn.set(plot, { width, view: embed(plot, width, drawn.get(plot)?.view) });
}

const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) if (target.clientWidth !== drawn.get(target)?.width) draw(target);
});

function findPlots() {
  for (const [plot, { view }] of drawn) {
    if (plot.isConnected) continue;
    drawn.delete(plot);
    resized.unobserve(plot);
    view.then((result) => result?.finalize());
  }
  for (const plot of document.querySelectorAll(".chart .plot")) if (!drawn.has(plot)) resized.observe(plot);
}

findPlots();
document.addEventListener("htmx:after:swap", findPlots);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => [...drawn.keys()].forEach(draw));
