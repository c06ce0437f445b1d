'use strict';
// Loads the addon, and turns its tickets into promises.

const { MessageChannel } = require('node:worker_threads');
const { coded } = require('./check.js');

/** @returns {import('./native').Addon} */
function load() {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require(`./${platform}.node`);
  } catch (cause) {
    const message =
      `libspill has no addon that loads on this system (${platform}). To build one, install Rust and a C compiler. ` +
      'Then install libspill from its git URL without --ignore-scripts, or run `npm pack` in a checkout ' +
      'and install the tarball that it writes.';
    throw coded('SPILL_UNSUPPORTED', new Error(message, { cause }));
  }
}

const addon = load();

/** @type {Map<number, (value?: unknown) => void>} */
const waiting = new Map();

// The addon's threads are nothing to the event loop, so this port holds it open while a call is under way.
const { port1: keepAlive } = new MessageChannel();

const mailbox = new addon.Mailbox((ticket) => {
  waiting.get(ticket)?.();
  waiting.delete(ticket);
  if (waiting.size === 0) keepAlive.unref();
});

/** The calls under way on one store. */
class Calls {
  /** @type {Set<Promise<unknown>>} */
  #running = new Set();

  /**
   * @template T
   * @param {import('./native').Ticket<T>} ticket
   * @returns {Promise<T>}
   */
  async answer(ticket) {
    keepAlive.ref();
    const ready = new Promise((resolve) => waiting.set(ticket, resolve));
    this.#running.add(ready);
    await ready;
    this.#running.delete(ready);
    return mailbox.take(ticket);
  }

  /** Resolves when those made so far have ended. */
  async settled() {
    await Promise.all(this.#running);
  }
}

module.exports = { addon, mailbox, Calls };
