// Sends files as one stream in chunks, so memory stays flat and a dropped connection costs one chunk.
const AT_ONCE = 3;
const TRIES = 9; // about four minutes in all

/** The parts of a stream of photos. services/intake/chunks.py reads it. */
export function packed(files, largestPhoto) {
  const encoder = new TextEncoder();
  return files.toSorted(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0)).flatMap(([path, file]) => {
    const slash = path.indexOf("/");
    const [folder, name] = [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)];
    const sent = file.size <= largestPhoto || /\.zip$/i.test(name) ? file.size : 0;
    const header = encoder.encode(`${JSON.stringify([folder, name, file.size, sent])}\n`);
    return sent ? [header, file] : [header];
  });
}

/** Resolves to the address of the upload's page. */
export async function upload(form, source, parts, signal, onProgress) {
  const size = parts.reduce((sum, part) => sum + sizeOf(part), 0);
  const fields = new URLSearchParams({ kind: form.dataset.upload, source, size });
  const { url, chunk } = await (await request(form.action, "POST", fields, signal)).json();
  const queue = chunks(parts, chunk);
  let sent = 0;
  onProgress(sent, size);
  try {
    await Promise.all(Array.from({ length: AT_ONCE }, async () => {
      for (const [position, blob] of queue) {
        await request(`${url}/chunks/${position}`, "PUT", blob, signal);
        onProgress((sent += blob.size), size);
      }
    }));
    await request(`${url}/complete`, "POST", new FormData(form), signal);
  } catch (error) {
    // If this fails too, the server deletes the upload in time.
    fetch(`${url}/discard`, { method: "POST", redirect: "manual" }).catch(() => {});
    throw error;
  }
  return url;
}

function* chunks(parts, chunkSize) {
  let [position, pieces, room] = [0, [], chunkSize];
  for (const part of parts) {
    for (let start = 0; start < sizeOf(part);) {
      const piece = part.slice(start, start + room);
      pieces.push(piece);
      start += sizeOf(piece);
      room -= sizeOf(piece);
      if (!room) {
        yield [position++, new Blob(pieces)];
        [pieces, room] = [[], chunkSize];
      }
    }
  }
  if (pieces.length) yield [position, new Blob(pieces)];
}

function sizeOf(part) {
  return part.size ?? part.length;
}

/** To fetch, a file that has gone looks the same as a connection that has. */
function checkReadable(blob) {
  return blob.arrayBuffer().catch(() => {
    throw new Error("A file could not be read: it may have been moved or changed. Try again.");
  });
}

async function request(url, method, body, signal) {
  const headers = { "HX-Request": "true" }; // a refusal then comes as a short alert, not a page
  for (let attempt = 1; ; attempt += 1) {
    const response = await fetch(url, { method, body, headers, signal }).catch(() => null);
    signal.throwIfAborted();
    if (!response && body instanceof Blob) await checkReadable(body);
    if (response?.headers.has("HX-Redirect")) throw new Error("Sign in again, then try once more.");
    if (response?.ok) return response;
    const alert = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    const refusal = alert.querySelector(".notice span")?.textContent;
    if (refusal) throw new Error(refusal);
    if (response?.status < 500) throw new Error(`A proxy refused the upload (${response.status}).`);
    if (attempt === TRIES) throw new Error("The server cannot be reached. Try again later.");
    await new Promise((resolve) => setTimeout(resolve, 500 * 2 ** attempt));
  }
}
