// Puts newer statistics on the page, but never while the reader is using what would be replaced.
const PAUSE_MS = 10_000; // between updates, while ratings keep coming
const IN_USE = "details[open], :is(.plot, .face-grid):hover, :is(select, .face-grid a):focus";
let updatedAt = -Infinity;

document.addEventListener("htmx:after:swap", () => {
  const statistics = document.getElementById("statistics");
  if (!statistics.querySelector("[data-newer]") || statistics.querySelector(IN_USE)) return;
  if (document.hidden || performance.now() - updatedAt < PAUSE_MS) return;
  updatedAt = performance.now();
  htmx.ajax("GET", location.href, { target: statistics, select: "#statistics", swap: "outerHTML" });
});
