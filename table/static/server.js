// Requests to the table's own server.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.stale = status === 409;
  }
}

export async function request(path, body) {
  const options = { headers: { "X-Status-In-Body": "1" } };
  if (body) Object.assign(options, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) });
  let response;
  try {
    response = await fetch(`_api/${path}`, options);
  } catch {
    throw new Refusal("The table is not answering. Start it again with “taran play”: your game is saved.");
  }
  if (response.headers.get("Content-Type") === "application/jsonl") return response.blob();
  const answer = await response.json().catch(() => ({ error: `The table failed (${response.status}).` }));
  if (answer.error) throw new Refusal(answer.error, answer.status);
  return answer;
}

export function notify(text) {
  document.getElementById("notice").textContent = text;
}

// Holds one game's view. While a request is out it ignores others, so a double click is one move.
export class Seat {
  view = null;
  busy = false;

  constructor(family, draw) {
    Object.assign(this, { family, draw });
  }

  show(view) {
    this.view = view;
    if (view) this.draw(view);
  }

  async attempt(work) {
    if (this.busy) return false;
    this.busy = true;
    document.getElementById(this.family).setAttribute("aria-busy", "true");
    try {
      await work();
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const table = error.stale ? await request("table").catch(() => null) : null;
      if (table) this.show(table.games[this.family] ?? (await request(`${this.family}/new`, {}))); // the save may be gone
      notify(table?.notices.join(" ") || error.message);
      return false;
    } finally {
      this.busy = false;
      document.getElementById(this.family).setAttribute("aria-busy", "false");
    }
  }

  start(settings = {}) {
    return this.attempt(async () => this.show(await request(`${this.family}/new`, settings)));
  }

  move(action) {
    return this.attempt(async () => {
      this.show(await request(`${this.family}/move`, { revision: this.view?.revision, action }));
      notify("");
    });
  }
}

// Moves a seat's game on by itself, until it ends or is taken back.
export class AutoPlay {
  #run = null;

  constructor(seat, button, pause) {
    Object.assign(this, { seat, button, pause });
    button.addEventListener("click", () => (this.#run ? this.stop() : this.#play()));
  }

  stop() {
    this.#set(null);
  }

  #set(run) {
    this.#run = run;
    this.button.setAttribute("aria-pressed", String(Boolean(run)));
    this.button.textContent = run ? "Stop auto-play" : "Auto-play";
  }

  async #play() {
    const run = {};
    this.#set(run);
    while (this.#run === run && !this.seat.view.frame.end) {
      if (!this.seat.busy && !(await this.seat.move())) break;
      await new Promise((resolve) => setTimeout(resolve, this.pause()));
    }
    if (this.#run === run) this.stop();
  }
}
