// The ways to colour the map, each with its key.
export const STATES = ["Not rated", "Queued", "Rated"];
const SHADES = 24;
const style = getComputedStyle(document.documentElement);
const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

export const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const known = (values) => values.filter((value) => value !== null);

function categories(values, labels, names) {
  const palette = names.map(colour);
  return { palette, shade: (index) => values[index], key: labels.map((label, at) => [palette[at], label]) };
}

function ramp(values, low, high, names, ends) {
  const stops = names.map(colour);
  const palette = Array.from({ length: SHADES + 1 }, (_, step) => {
    const half = step < SHADES / 2 ? 0 : 1;
    return `color-mix(in srgb, ${stops[half]}, ${stops[half + 1]} ${100 * ((2 * step) / SHADES - half)}%)`;
  });
  const fraction = (value) => Math.min(1, Math.max(0, (value - low) / (high - low || 1)));
  const shade = (index) => (values[index] === null ? null : Math.round(SHADES * fraction(values[index])));
  const key = known(values).length ? [[`linear-gradient(90deg, ${stops})`, ends[1], ends[0]]] : [];
  return { palette, shade, key };
}

const COLOURINGS = {
  age(points) {
    const ages = Float32Array.from(known(points.age)).sort();
    const [low, high] = [Math.floor(ages[0]), Math.ceil(ages.at(-1))];
    const meaning = ages.length ? "perceived age or, where nobody has rated, the model's prediction" : "age, which none has until it is rated";
    return { meaning, ...ramp(points.age, low, high, ["young", "middle-aged", "old"], [low, `${high} years`]) };
  },
  cluster(points) {
    const labels = [...new Set(points.cluster)].sort().map((cluster) => `Cluster ${cluster + 1}`);
    const names = ["accent", "second", "series-3", "series-4", "series-5", "series-6"];
    return { meaning: "cluster of similar features", ...categories(points.cluster, labels, names) };
  },
  error(points) {
    const meaning = known(points.error).length
      ? "predicted minus perceived age, from models that never saw the face's ratings"
      : "the model's error, which none has until a model is trained";
    return { meaning, ...ramp(points.error, -10, 10, ["series-3", "neutral", "second"], ["10 years too young", "10 too old"]) };
  },
  state(points) {
    return { meaning: "whether they have been rated", ...categories(points.state, STATES, ["control-line", "second", "accent"]) };
  },
};

function keyEntry([background, label, before]) {
  const [entry, swatch] = [document.createElement("li"), document.createElement("i")];
  swatch.style.background = background;
  swatch.classList.toggle("ramp", before !== undefined);
  entry.append(before ?? "", swatch, label);
  return entry;
}

function asPixel(fillStyle) {
  Object.assign(probe, { fillStyle }).fillRect(0, 0, 1, 1);
  return new Uint32Array(probe.getImageData(0, 0, 1, 1).data.buffer)[0];
}

// The points in layers of one colour each, lowest first; the key's entries; and what they mean.
export function colouring(name, points) {
  const { meaning, palette, shade, key } = COLOURINGS[name](points);
  const [unknown, ...shaded] = [colour("control-line"), ...palette].map((fill) => ({ fill, pixel: asPixel(fill), members: [] }));
  points.id.forEach((_, index) => (shaded[shade(index)] ?? unknown).members.push(index));
  if (unknown.members.length) key.push([`radial-gradient(${unknown.fill} 30%, transparent 38%)`, "No figure"]);
  // The rarest colours go on top, where the common ones cannot hide them.
  const layers = [{ ...unknown, small: true }, ...shaded.sort((a, b) => b.members.length - a.members.length)];
  return { layers, entries: key.map(keyEntry), meaning };
}
