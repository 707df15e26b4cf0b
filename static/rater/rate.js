// The rating page. It shows the next face at once, from those it holds, and saves behind it.
const element = (id) => document.getElementById(id);
const [page, face, field, problem, undo] = ["rating", "face", "age", "problem", "undo"].map(element);
const start = JSON.parse(page.dataset.start);
const { Outbox, kept, sleep } = await import(page.dataset.outbox);
const POLL_MS = 2000;

const outbox = new Outbox({ ...start, onReply: takeReply, onConnection: showConnection });
const answered = new Set(outbox.waiting.map(({ id }) => id));
const exposed = kept(start.token, "exposed"); // the id of the last trial whose timed face was shown
const pictures = new Map(); // by trial id: { image, ready }
let hand = []; // the trials not yet answered, in order
let status = start.status;
let shown = null; // { trial, since } while a face awaits its answer
let last = null; // { trial, typed }: what Undo brings back
let amending = false;
let onBreak = false;
let polling = false;

function takeHand(current, newStatus) {
  status = newStatus;
  hand = (current ? [current, ...current.upcoming] : []).filter(({ id }) => !answered.has(id));
  // A face on screen stays until it is answered, even if its reservation has lapsed.
  if (shown && !amending) hand = [shown.trial, ...hand.filter(({ id }) => id !== shown.trial.id)];
  for (const id of pictures.keys()) {
    if (id !== last?.trial.id && !hand.some((trial) => trial.id === id)) pictures.delete(id);
  }
  hand.forEach(loadPicture);
}

async function takeReply(reply) {
  if (reply.status === 401) return leave();
  if (reply.status === 200) takeHand(JSON.parse(await reply.body.text()), "rating");
  else if (reply.status === 204) takeHand(null, reply.headers.get("AgeLens-Status"));
  update();
}

async function loadPicture(trial) {
  if (pictures.has(trial.id)) return;
  const picture = { image: new Image(), ready: false };
  pictures.set(trial.id, picture);
  const reply = await outbox.request(trial.image_url);
  if (reply.status === 200) {
    Object.assign(picture.image, { alt: face.dataset.alt, src: URL.createObjectURL(reply.body) });
    await picture.image.decode().catch(() => {}); // a broken picture can still be skipped
    URL.revokeObjectURL(picture.image.src);
    picture.ready = true;
  } else {
    pictures.delete(trial.id);
    hand = hand.filter(({ id }) => id !== trial.id);
  }
  update();
}

function update() {
  undo.disabled = !last || amending;
  if (shown) return;
  if (onBreak) return showPanel("break");
  const [trial] = hand;
  if (trial) return pictures.get(trial.id)?.ready ? showFace(trial) : showPanel(null);
  if (outbox.waiting.length) return showPanel("saving");
  if (status === "finished" || status === "closed") return leave();
  showPanel(status === "rating" ? "waiting" : status);
  poll();
}

async function poll() {
  if (polling) return;
  polling = true;
  await sleep(POLL_MS);
  const reply = await outbox.request(start.trialUrl);
  polling = false;
  takeReply(reply);
}

function leave() {
  location.replace(page.dataset.endUrl);
}

function showPanel(name) {
  for (const panel of page.querySelectorAll(".panel")) panel.hidden = panel.id !== `panel-${name}`;
  face.replaceChildren();
}

function showFace(trial) {
  const { exposureMs } = start;
  // Neither Undo nor a reload may buy a second look at a face whose exposure is timed.
  const seen = exposureMs && (amending || exposed.get() === trial.id);
  showPanel(seen ? "seen" : null);
  const showing = (shown = { trial, since: performance.now() });
  if (!seen) face.append(pictures.get(trial.id).image);
  if (!seen && exposureMs) exposed.set(trial.id);
  requestAnimationFrame(() => {
    showing.since = performance.now();
    if (exposureMs) setTimeout(() => shown === showing && face.replaceChildren(), exposureMs);
  });
  showProgress(trial);
  field.focus({ preventScroll: true });
}

function showProgress({ position, practice }) {
  const [count, bar] = [element("count"), element("progress")];
  const n = position - start.practiceFaces;
  const total = start.lastPosition && Math.max(start.lastPosition - start.practiceFaces, n + hand.length - 1 + amending);
  const wording = count.dataset[practice ? "practice" : total ? "of" : "open"];
  count.textContent = wording.replace("{n}", n).replace("{total}", total);
  bar.hidden = !total;
  if (total) Object.assign(bar, { max: total, value: Math.max(0, n - 1) });
}

function showConnection(online) {
  const { offline } = problem.dataset;
  if (!online) problem.textContent = offline;
  else if (problem.textContent === offline) problem.textContent = "";
}

function setInvalid(invalid) {
  field.setAttribute("aria-invalid", invalid);
  if (invalid) field.select();
  if (invalid || problem.textContent === problem.dataset.invalid) {
    problem.textContent = invalid ? problem.dataset.invalid : "";
  }
}

function typedAge() {
  const text = field.value.normalize("NFKC").trim().replace(",", ".");
  const [youngest, oldest] = start.ages;
  return /^\d{1,3}(\.\d{1,2})?$/.test(text) && +text >= youngest && +text <= oldest ? +text : null;
}

function answer(body) {
  const { trial, since } = shown;
  const n = trial.position - start.practiceFaces;
  last = { trial, typed: body.skip ? "" : field.value };
  answered.add(trial.id);
  hand = hand.filter(({ id }) => id !== trial.id);
  onBreak = !amending && n > 0 && n % start.breakEvery === 0 && hand.length > 0;
  const method = amending ? "PUT" : "POST";
  [shown, amending, field.value] = [null, false, ""];
  setInvalid(false);
  outbox.add(method, trial.id, { ...body, response_ms: Math.round(performance.now() - since) });
  update();
}

function undoLast() {
  if (!last || amending) return;
  [amending, onBreak, field.value] = [true, false, last.typed];
  showFace(last.trial);
  field.select();
  update();
}

function resume() {
  [onBreak, field.value] = [false, ""];
  update();
}

const skip = () => shown && answer({ skip: true });

element("guess").addEventListener("submit", (event) => {
  event.preventDefault();
  if (onBreak) return resume();
  if (!shown) return void (field.value = ""); // typed with no face in view, so not about any face
  const age = typedAge();
  if (age === null) setInvalid(true);
  else answer({ age });
});
field.addEventListener("input", () => setInvalid(false));
element("skip").addEventListener("click", skip);
element("resume").addEventListener("click", resume);
undo.addEventListener("click", undoLast);

// Only on an empty field, so that a stray letter in a mistyped age does nothing by surprise.
field.addEventListener("keydown", (event) => {
  const action = { u: undoLast, x: skip }[event.key.toLowerCase()];
  if (!action || field.value || event.repeat || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});

// A tap on a button must leave the focus in the field, or a phone would close its keypad.
page.addEventListener("mousedown", (event) => event.target !== field && event.preventDefault());

// Safari lays its keypad over the page instead of resizing it.
function fitToViewport() {
  if (visualViewport.scale > 1.01) return;
  document.body.style.setProperty("--height", `${visualViewport.height}px`);
  document.body.style.setProperty("--top", `${visualViewport.offsetTop}px`);
}
visualViewport.addEventListener("resize", fitToViewport);
visualViewport.addEventListener("scroll", fitToViewport);
addEventListener("beforeunload", (event) => outbox.waiting.length && event.preventDefault());

takeHand(start.hand, start.status);
outbox.flush();
update();
