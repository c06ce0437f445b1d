'use strict';

const { Writable } = require('node:stream');
const { finished } = require('node:stream/promises');

/** @import * as spill from './index' */

/** Pieces that arrive during one trip to a thread share the next, up to about this much. */
const BATCH_BYTES = 1 << 20;

/**
 * @template Raw, Result
 * @implements {spill.Writer<Result>}
 */
class Writer extends Writable {
  #native;
  #calls;
  #convert;
  /** @type {Result | undefined} */
  #result;

  /**
   * @param {import('./native').Writer<Raw>} native
   * @param {import('./addon.js').Calls} calls
   * @param {(raw: Raw) => Result} convert
   */
  constructor(native, calls, convert) {
    super({ highWaterMark: BATCH_BYTES });
    this.#native = native;
    this.#calls = calls;
    this.#convert = convert;
    // `finish` reports the error. Without a listener it would end the process first.
    this.on('error', () => {});
  }

  async finish() {
    if (!this.writableEnded) this.end();
    await finished(this, { cleanup: true });
    return /** @type {Result} */ (this.#result);
  }

  /** @override @type {NonNullable<Writable['_writev']>} */
  _writev(pieces, done) {
    const bytes = pieces.length === 1 ? pieces[0].chunk : Buffer.concat(pieces.map(({ chunk }) => chunk));
    this.#calls.answer(this.#native.write(bytes)).then(() => done(), done);
  }

  /** @override @type {Writable['_final']} */
  _final(done) {
    this.#calls.answer(this.#native.finish()).then((raw) => {
      this.#result = this.#convert(raw);
      done();
    }, done);
  }

  /** @override @type {Writable['_destroy']} */
  _destroy(error, done) {
    if (this.#result === undefined) this.#calls.answer(this.#native.abort()).then(() => done(error), done);
    else done(error);
  }
}

module.exports = { Writer };
