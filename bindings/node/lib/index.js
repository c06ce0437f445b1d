'use strict';
// This one file serves `import` too: Node finds the names in the plain list at its end.

const { addon, mailbox, Calls } = require('./addon.js');
const check = require('./check.js');
const { Session } = require('./session.js');

/** @import * as spill from './index' */

const checkCollect = check.settings({ dryRun: check.boolean });

/** @implements {spill.Store} */
class Store {
  #native;
  #calls;
  /** @type {Promise<void> | undefined} */
  #closing;

  /**
   * @param {import('./native').Store} store
   * @param {Calls} calls
   */
  constructor(store, calls) {
    this.#native = store;
    this.#calls = calls;
  }

  /** @type {spill.Store['session']} */
  session(id, policy) {
    check.wellFormed(id, 'a session id');
    check.policy(policy, 'policy');
    return new Session(this.#native.session(id, policy), this.#calls);
  }

  async stats() {
    return await this.#calls.answer(this.#native.stats());
  }

  /** @type {spill.Store['collect']} */
  async collect(olderThan, options) {
    check.count(olderThan, 'olderThan');
    checkCollect(options, 'options');
    return await this.#calls.answer(this.#native.collect(olderThan, options?.dryRun ?? false));
  }

  async close() {
    await (this.#closing ??= this.#calls.settled().then(() => this.#calls.answer(this.#native.close())));
  }
}

/** @type {typeof spill.open} */
async function open(location, options) {
  check.wellFormed(location, 'location');
  check.options(options, 'options');
  const calls = new Calls();
  return new Store(await calls.answer(addon.open(mailbox, location, options)), calls);
}

/** @type {typeof spill.withoutStore} */
function withoutStore(policy) {
  check.policy(policy, 'policy');
  return new Session(addon.withoutStore(mailbox, policy), new Calls());
}

/** @type {typeof spill.locator} */
function locator(session, content) {
  check.wellFormed(session, 'a session id');
  return addon.locator(session, check.content(content));
}

/** @type {typeof spill.preview} */
function preview(content, savedAt, policy) {
  check.string(savedAt, 'locator');
  check.policy(policy, 'policy');
  return addon.preview(check.content(content), savedAt, policy);
}

/** @type {typeof spill.truncate} */
function truncate(content, policy) {
  check.policy(policy, 'policy');
  return addon.truncate(check.content(content), policy);
}

/** @type {typeof spill.page} */
function page(content, offset = 0, limit = 0) {
  check.count(offset, 'offset');
  check.count(limit, 'limit');
  return addon.page(check.content(content), offset, limit);
}

module.exports = { open, withoutStore, locator, preview, truncate, page };
