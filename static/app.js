// Small behaviours shared by staff pages.
const alerts = document.getElementById("alerts");

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-dismiss]")) alerts.replaceChildren();
  const copy = target.closest("[data-copy]");
  if (copy) {
    const field = copy.previousElementSibling;
    field.select(); // all that can be done over plain HTTP, where there is no clipboard API
    await navigator.clipboard?.writeText(field.value);
    copy.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

document.addEventListener("submit", () => alerts.replaceChildren(), true);

// On a phone the study's pages are a strip that scrolls sideways.
const here = document.querySelector(".side [aria-current]");
if (here) here.parentElement.scrollLeft = here.offsetLeft - innerWidth / 3;
