import { newID, remembered, sleep } from '../shared/dom.js';

const patience = 8000;
const pauses = [300, 700, 1500, 3000, 5000];

/** A refusal by the server. Without a status, no answer came. */
export class Failure extends Error {
  constructor(status, problem = {}) {
    super(problem.detail ?? 'no answer');
    Object.assign(this, { status, code: problem.code });
  }

  get passing() {
    return !this.status || this.status === 429 || this.status >= 500;
  }
}

/** The page reads the token only to learn whom it is for. The server checks it. */
function claimsOf(token) {
  try {
    const bytes = Uint8Array.from(atob(token.split('.')[1].replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new Failure(401, { code: 'invalid_token' });
  }
}

/** The API as one player of one strategy sees it. */
export class Client {
  #base;
  #pending;

  constructor(server, token) {
    const claims = claimsOf(token);
    this.token = token;
    this.#base = new URL(`v1/strategies/${encodeURIComponent(claims.strategy_id)}`, server).href;
    this.player = `${this.#base} ${claims.sub}`;
    this.#pending = remembered('localStorage', `tombola pending ${this.player}`);
  }

  async call(path, body) {
    let response, answer;
    try {
      response = await fetch(this.#base + path, {
        method: body ? 'POST' : 'GET',
        body: body && JSON.stringify(body),
        headers: { Authorization: `Bearer ${this.token}`, ...(body && { 'Content-Type': 'application/json' }) },
        credentials: 'omit',
        signal: AbortSignal.timeout(patience),
      });
      answer = await response.json();
    } catch {
      throw new Failure(); // half an answer, or a proxy's own page, says nothing of the draw
    }
    if (!response.ok) throw new Failure(response.status, answer);
    return answer;
  }

  /** Whether a draw was asked for whose result the player has not seen. */
  get unfinished() {
    return this.#pending.get() !== null;
  }

  finish() {
    this.#pending.set(null);
  }

  /**
   * Draws, or asks again for the unfinished draw. The request is stored before
   * it is sent, so that neither a lost answer nor a reload can draw twice.
   */
  async draw(count, retrying) {
    const request = this.#pending.get() ?? { request_id: newID(), count };
    this.#pending.set(request);
    for (let attempt = 0; ; attempt++) {
      try {
        return (await this.call('/draws', request)).draws;
      } catch (failure) {
        // The server looks for a known request before it refuses one, so these prove that nothing was drawn.
        if (failure.status === 409 || failure.status === 422) this.finish();
        if (!failure.passing || attempt === pauses.length) throw failure;
        retrying();
        await sleep(pauses[attempt] * (0.75 + Math.random() / 2));
      }
    }
  }
}
