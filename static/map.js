// The map of the collection, drawn on a canvas, as tens of thousands of SVG marks would be slow.
const card = document.getElementById("map");
const canvas = card.querySelector("canvas");
const context = canvas.getContext("2d");
const choice = document.getElementById("colour");
const caption = document.getElementById("meaning");
const preview = document.getElementById("preview");
const { STATES, colour, colouring } = await import(card.dataset.colours); // its address holds its version
const points = await (await fetch(card.dataset.points)).json();
const count = points.id.length;

const GRID = 9999;
const MARGIN = 24;
const REACH = 16; // pixels from the pointer within which a face is found
const MOST_DISCS = 2500;
const MOST_PICTURES = 80;
const PICTURE = 44;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const view = { zoom: 1, x: GRID / 2, y: GRID / 2 };
const [screenX, screenY] = [new Float32Array(count), new Float32Array(count)];
const pictures = new Map();
let [width, height, selected, layers, frame, drag, bitmap] = [0, 0, -1, [], 0, null, null];

function recolour() {
  const { entries, meaning, ...chosen } = colouring(choice.value, points);
  layers = chosen.layers;
  document.getElementById("legend").replaceChildren(...entries);
  caption.textContent = `${count.toLocaleString("en")} faces, coloured by ${meaning}.`;
  caption.ariaBusy = null;
  for (const link of card.querySelectorAll("a[download]")) link.search = `?colour=${choice.value}`;
  redraw();
}

// Drawing

const scale = () => [width, height].map((side) => (view.zoom * (side - 2 * MARGIN)) / GRID);
const onScreen = (index) => screenX[index] > 0 && screenX[index] < width && screenY[index] > 0 && screenY[index] < height;
const pictureAddress = (index) => `${card.dataset.faces}/${points.id[index]}/image`;

function redraw() {
  frame ||= requestAnimationFrame(paint);
}

function paint() {
  frame = 0;
  if (!bitmap) return; // the canvas has yet to be measured
  const [across, up] = scale();
  let visible = 0;
  for (let index = 0; index < count; index++) {
    screenX[index] = width / 2 + (points.x[index] - view.x) * across;
    screenY[index] = height / 2 - (points.y[index] - view.y) * up;
    visible += onScreen(index);
  }
  const pictured = visible <= MOST_PICTURES;
  const radius = Math.min(6, Math.max(1.25, 0.17 * Math.sqrt((width * height) / visible)));
  if (visible > MOST_DISCS) paintPixels(radius);
  else paintDiscs(radius, pictured);
  Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 2 });
  if (selected >= 0) context.stroke(circle(selected, pictured ? PICTURE / 2 + 1 : radius + 3));
  placePreview();
}

// A tiny square passes for a disc, and setting its pixels is far faster than asking the canvas.
function paintPixels(radius) {
  const pixels = new Uint32Array(bitmap.data.buffer).fill(0);
  const [stride, ratio] = [bitmap.width, bitmap.width / width];
  for (const { pixel, small, members } of layers) {
    const side = Math.max(1, Math.floor((small ? 0.8 : 2) * radius * ratio));
    for (const index of members) {
      const left = (screenX[index] * ratio - side / 2) | 0;
      const top = (screenY[index] * ratio - side / 2) | 0;
      if (left < 0 || top < 0 || left + side > stride || top + side > bitmap.height) continue;
      for (let y = top; y < top + side; y++) for (let x = left; x < left + side; x++) pixels[y * stride + x] = pixel;
    }
  }
  context.putImageData(bitmap, 0, 0);
}

function paintDiscs(radius, pictured) {
  context.clearRect(0, 0, width, height);
  context.globalAlpha = 0.85;
  for (const { fill, small, members } of layers) {
    context.fillStyle = fill;
    for (const index of members) {
      if (!onScreen(index) || (pictured && paintPicture(index))) continue;
      context.fill(circle(index, small ? 0.4 * radius : radius));
    }
  }
}

function circle(index, radius) {
  const path = new Path2D();
  path.arc(screenX[index], screenY[index], radius, 0, 2 * Math.PI);
  return path;
}

function paintPicture(index) {
  if (!pictures.has(index)) pictures.set(index, Object.assign(new Image(), { onload: redraw, src: pictureAddress(index) }));
  const picture = pictures.get(index);
  if (!picture.naturalWidth) return false;
  const side = Math.min(picture.naturalWidth, picture.naturalHeight);
  const square = [(picture.naturalWidth - side) / 2, (picture.naturalHeight - side) / 2, side, side];
  context.save();
  context.globalAlpha = 1;
  context.fill(circle(index, PICTURE / 2));
  context.clip(circle(index, PICTURE / 2 - 3));
  context.drawImage(picture, ...square, screenX[index] - PICTURE / 2, screenY[index] - PICTURE / 2, PICTURE, PICTURE);
  context.restore();
  return true;
}

// Choosing a face

function nearest(x, y, cost) {
  let [best, least] = [-1, Infinity];
  for (let index = 0; index < count; index++) {
    const found = cost(screenX[index] - x, screenY[index] - y);
    if (found < least) [best, least] = [index, found];
  }
  return best;
}

const under = ({ offsetX, offsetY }) => nearest(offsetX, offsetY, (x, y) => (x * x + y * y < REACH ** 2 ? x * x + y * y : Infinity));

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;

function select(index) {
  if (index === selected) return;
  selected = index;
  canvas.classList.toggle("pointing", index >= 0);
  if (index >= 0) {
    const [age, error, state] = [points.age[index], points.error[index], STATES[points.state[index]]];
    const facts = [age === null ? state : `${state === "Rated" ? "Looks" : "Predicted"} ${age.toFixed(1)}`];
    if (error !== null) facts.push(`Model error ${signed(error)}`);
    preview.href = `${card.dataset.faces}/${points.id[index]}`;
    preview.firstChild.src = pictureAddress(index);
    preview.lastChild.textContent = [...facts, `Cluster ${points.cluster[index] + 1}`].join("\n");
  }
  redraw();
}

function placePreview() {
  preview.hidden = selected < 0 || !onScreen(selected);
  if (preview.hidden) return;
  const [x, y] = [screenX[selected], screenY[selected]];
  const beside = x > width / 2 ? x - preview.offsetWidth - 2 * REACH : x + 2 * REACH;
  preview.style.left = `${Math.max(0, Math.min(beside, width - preview.offsetWidth))}px`;
  preview.style.top = `${Math.max(0, Math.min(y - 70, height - preview.offsetHeight))}px`;
}

// Moving

function pan(x, y) {
  const [across, up] = scale();
  const within = (value) => Math.min(GRID - GRID / 2 / view.zoom, Math.max(GRID / 2 / view.zoom, value));
  Object.assign(view, { x: within(view.x - x / across), y: within(view.y + y / up) });
  redraw();
}

function zoom(factor, x = width / 2, y = height / 2) {
  const before = view.zoom;
  view.zoom = Math.min(200, Math.max(1, before * factor));
  pan((x - width / 2) * (1 - view.zoom / before), (y - height / 2) * (1 - view.zoom / before));
}

function step([right, down]) {
  const ahead = (x, y) => (x * right + y * down > 0 ? x * right + y * down + 2 * Math.abs(x * down - y * right) : Infinity);
  const next = selected < 0 ? nearest(width / 2, height / 2, Math.hypot) : nearest(screenX[selected], screenY[selected], ahead);
  if (next < 0) return;
  select(next);
  if (!onScreen(next)) pan(width / 2 - screenX[next], height / 2 - screenY[next]);
}

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
});
canvas.addEventListener("pointerdown", (event) => {
  drag = { x: event.offsetX, y: event.offsetY, distance: 0 };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!drag) return select(under(event));
  if (!event.isPrimary) return;
  const [x, y] = [event.offsetX - drag.x, event.offsetY - drag.y];
  drag = { x: event.offsetX, y: event.offsetY, distance: drag.distance + Math.hypot(x, y) };
  pan(x, y);
});
canvas.addEventListener("pointerup", (event) => {
  const clicked = drag?.distance < 5;
  drag = null;
  if (clicked) select(under(event));
  // A finger cannot hover, so its tap shows the face, and a tap on that opens it.
  if (clicked && selected >= 0 && event.pointerType === "mouse") preview.click();
});
canvas.addEventListener("pointercancel", () => (drag = null));
canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && select(-1));
canvas.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const centre = selected < 0 ? [] : [screenX[selected], screenY[selected]];
  if (event.key in ARROWS) step(ARROWS[event.key]);
  else if (["+", "=", "-"].includes(event.key)) zoom(event.key === "-" ? 0.625 : 1.6, ...centre);
  else if (event.key === "Enter" && selected >= 0) preview.click();
  else return;
  event.preventDefault();
});
for (const button of card.querySelectorAll("[data-zoom]")) button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
choice.addEventListener("change", recolour);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour);

new ResizeObserver(() => {
  if (!canvas.clientWidth) return;
  [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  context.scale(devicePixelRatio, devicePixelRatio);
  bitmap = context.createImageData(canvas.width, canvas.height);
  redraw();
}).observe(canvas);
if (points.age.every((age) => age === null)) choice.value = "cluster";
recolour();
