'use strict';

const { pipeline } = require('node:stream/promises');
const check = require('./check.js');
const { Writer } = require('./writer.js');

/** @import * as spill from './index' */
/** @import * as native from './native' */

/** @type {(raw: native.Artifact) => spill.Artifact} */
const toArtifact = (raw) => ({ ...raw, created: new Date(raw.created) });

/** @type {(raw: native.Bounded) => spill.Bounded} */
const toBounded = (raw) =>
  raw.cause
    ? { ...raw, cause: check.coded(raw.cause.code, new Error(raw.cause.message)) }
    : /** @type {spill.Bounded} */ (raw);

/** @type {(args: unknown) => string} */
function toJson(args) {
  try {
    return typeof args === 'string' ? args : (JSON.stringify(args) ?? '');
  } catch (error) {
    throw check.invalid(`args must be JSON: ${error}`);
  }
}

/** @implements {spill.Session} */
class Session {
  #native;
  #calls;

  /**
   * @param {native.Session} session
   * @param {import('./addon.js').Calls} calls
   */
  constructor(session, calls) {
    this.#native = session;
    this.#calls = calls;
  }

  /** @type {spill.Session['bound']} */
  async bound(content, call) {
    check.call(call, 'call');
    const begun = this.#native.bound(check.content(content), call);
    return toBounded(typeof begun === 'number' ? await this.#calls.answer(begun) : begun);
  }

  /** @type {spill.Session['boundWriter']} */
  boundWriter(call) {
    check.call(call, 'call');
    return new Writer(this.#native.boundWriter(call), this.#calls, toBounded);
  }

  /** @type {spill.Session['save']} */
  async save(content, call) {
    check.call(call, 'call');
    return toArtifact(await this.#calls.answer(this.#native.save(check.content(content), call)));
  }

  /** @type {spill.Session['saveWriter']} */
  saveWriter(call) {
    check.call(call, 'call');
    return new Writer(this.#native.saveWriter(call), this.#calls, toArtifact);
  }

  /** @type {spill.Session['read']} */
  async read(locator, offset = 0, limit = 0) {
    check.string(locator, 'locator');
    check.count(offset, 'offset');
    check.count(limit, 'limit');
    return await this.#calls.answer(this.#native.read(locator, offset, limit));
  }

  /** @type {spill.Session['readAt']} */
  async readAt(locator, offset, buffer) {
    check.string(locator, 'locator');
    check.count(offset, 'offset');
    check.bytes(buffer, 'buffer');
    const bytes = await this.#calls.answer(this.#native.readAt(locator, offset, buffer.length));
    return bytes.copy(buffer);
  }

  /** @type {spill.Session['fetch']} */
  async fetch(locator) {
    check.string(locator, 'locator');
    return await this.#calls.answer(this.#native.fetch(locator));
  }

  /** @type {spill.Session['fetchTo']} */
  async fetchTo(locator, out) {
    check.string(locator, 'locator');
    check.writable(out, 'out');
    const calls = this.#calls;
    const download = this.#native.download(locator);
    async function* pieces() {
      for (let piece; (piece = await calls.answer(download.piece()));) yield piece;
    }
    await pipeline(pieces, out).finally(() => download.abort());
  }

  /** @type {spill.Session['owns']} */
  async owns(locator) {
    check.string(locator, 'locator');
    return await this.#calls.answer(this.#native.owns(locator));
  }

  /** @type {spill.Session['describe']} */
  async describe(locator) {
    check.string(locator, 'locator');
    return toArtifact(await this.#calls.answer(this.#native.describe(locator)));
  }

  async list() {
    return (await this.#calls.answer(this.#native.list())).map(toArtifact);
  }

  /** @type {spill.Session['notice']} */
  async notice(locator) {
    check.string(locator, 'locator');
    return await this.#calls.answer(this.#native.notice(locator));
  }

  /** @type {spill.Session['tool']} */
  tool() {
    const tool = this.#native.tool();
    return { ...tool, parameters: JSON.parse(tool.parameters) };
  }

  /** @type {spill.Session['callTool']} */
  async callTool(args) {
    return await this.#calls.answer(this.#native.callTool(toJson(args)));
  }

  /** @type {spill.Session['grant']} */
  async grant(locator, to) {
    check.string(locator, 'locator');
    check.wellFormed(to, 'to');
    await this.#calls.answer(this.#native.grant(locator, to));
  }

  /** @type {spill.Session['grantAll']} */
  async grantAll(to) {
    check.wellFormed(to, 'to');
    return await this.#calls.answer(this.#native.grantAll(to));
  }

  /** @type {spill.Session['revoke']} */
  async revoke(locator, from) {
    check.string(locator, 'locator');
    check.wellFormed(from, 'from');
    await this.#calls.answer(this.#native.revoke(locator, from));
  }

  /** @type {spill.Session['revokeAll']} */
  async revokeAll(from) {
    check.wellFormed(from, 'from');
    return await this.#calls.answer(this.#native.revokeAll(from));
  }

  /** @type {spill.Session['remove']} */
  async remove(locator) {
    check.string(locator, 'locator');
    await this.#calls.answer(this.#native.remove(locator));
  }

  async removeAll() {
    return await this.#calls.answer(this.#native.removeAll());
  }
}

module.exports = { Session };
