// Answers wait here, and in the browser's storage, until the server has acknowledged them.
const REQUEST_TIMEOUT_MS = 15000;
const LONGEST_PAUSE_MS = 5000;
const FINAL_STATUSES = [401, 404, 409, 422]; // sending the same again cannot help

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// A value that outlives a reload. A preview has no token and keeps nothing.
export function kept(token, name) {
  const key = `agelens:${token.slice(0, 8)}:${name}`;
  const attempt = (use) => {
    try {
      return token ? use(localStorage) : null;
    } catch {
      return null; // the browser blocks storage
    }
  };
  return {
    get: () => attempt((store) => JSON.parse(store.getItem(key))),
    set: (value) => attempt((store) => (value ? store.setItem(key, JSON.stringify(value)) : store.removeItem(key))),
  };
}

export class Outbox {
  #sending = null;

  constructor({ token, trialUrl, onReply = () => {}, onConnection = () => {} }) {
    Object.assign(this, { token, trialUrl, onReply, onConnection });
    this.stored = kept(token, "answers");
    this.waiting = this.stored.get() ?? [];
  }

  add(method, id, body) {
    this.waiting.push({ method, id, body });
    this.#remember();
    this.flush();
  }

  // Resolves once nothing waits. Answers go one at a time, in order.
  flush() {
    if (this.waiting.length) this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  // Tries until the server gives a real answer, and returns it with its body read.
  async request(url, options = {}) {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
    for (let pause = 250; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
        const response = await fetch(url, { ...options, headers, signal });
        if (response.ok || FINAL_STATUSES.includes(response.status)) {
          const body = await response.blob();
          this.onConnection(true);
          return { status: response.status, headers: response.headers, body };
        }
      } catch {
        // The network failed, or took too long.
      }
      this.onConnection(false);
      await sleep(pause);
    }
  }

  async #sendAll() {
    while (this.waiting.length) {
      const { method, id, body } = this.waiting[0];
      const options = { method, body: JSON.stringify(body), keepalive: true };
      const reply = await this.request(`${this.trialUrl}/${id}`, options);
      this.waiting.shift();
      this.#remember();
      await this.onReply(reply);
    }
    this.#sending = null;
  }

  #remember() {
    this.stored.set(this.waiting.length ? this.waiting : null);
  }
}
