'use strict';

const check = require('./check.js');
const { truncate } = require('./index.js');

/** @import { Tool, ToolResultPart } from 'ai' */
/** @import { Bounded, Reply, Session } from './index' */
/** @typedef {ToolResultPart['output']} Output */
/** @typedef {(text: string, callId: string) => Promise<Bounded>} Bound */

const checkSession = check.is('a libspill session', (value) => typeof value?.callTool === 'function');
const checkOptions = check.settings({
  shape: check.is('a string or a function', (value) => ['string', 'function'].includes(typeof value)),
});

/**
 * @param {Output} output
 * @param {(text: string) => Promise<Bounded>} bound
 * @returns {Promise<Output>}
 */
async function boundOutput(output, bound) {
  switch (output.type) {
    case 'text':
    case 'error-text':
      return { ...output, value: (await bound(output.value)).text };
    case 'json':
    case 'error-json': {
      const { outcome, text } = await bound(JSON.stringify(output.value) ?? '');
      const type = output.type === 'json' ? 'text' : 'error-text';
      return outcome === 'inline' ? output : { ...output, type, value: text };
    }
    case 'content': {
      // The cap is for the whole result, so its texts are bounded as one.
      const texts = output.value.filter((part) => part.type === 'text');
      const { outcome, text } = await bound(texts.map((part) => part.text).join('\n'));
      if (outcome === 'inline') return output;
      const kept = output.value.filter((part) => part.type !== 'text' || part === texts[0]);
      return { ...output, value: kept.map((part) => (part.type === 'text' ? { ...part, text } : part)) };
    }
    default:
      return output;
  }
}

/**
 * The SDK shows the model a thrown error's message without asking `toModelOutput`, so that is bounded here.
 * @param {NonNullable<Tool['execute']>} execute
 * @param {Bound} bound
 * @returns {NonNullable<Tool['execute']>}
 */
const boundErrors = (execute, bound) => (input, options) => {
  /** @param {unknown} error */
  async function rethrow(error) {
    const message = error instanceof Error ? error.message : error;
    const shown = typeof message === 'string' ? message : JSON.stringify(message);
    const { outcome, text } = await bound(shown ?? '', options.toolCallId);
    throw outcome === 'inline' ? error : new Error(text, { cause: error });
  }
  /** @param {AsyncIterable<unknown>} results */
  async function* relay(results) {
    try {
      yield* results;
    } catch (error) {
      await rethrow(error);
    }
  }
  try {
    const result = execute(input, options);
    return result?.[Symbol.asyncIterator] ? relay(result) : Promise.resolve(result).catch(rethrow);
  } catch (error) {
    return rethrow(error);
  }
};

/**
 * @param {Tool} tool
 * @param {Bound} bound
 * @returns {Tool}
 */
function wrap(tool, bound) {
  const isProviders = tool.type === 'provider';
  // The provider runs this one itself, and must get its result back as it was.
  if (isProviders && !tool.execute) return tool;
  return /** @type {Tool} */ ({
    ...tool,
    ...(tool.execute && { execute: boundErrors(tool.execute.bind(tool), bound) }),
    async toModelOutput(result) {
      const value = result.output ?? null;
      const output = (await tool.toModelOutput?.(result)) ?? {
        type: typeof value === 'string' ? 'text' : 'json',
        value,
      };
      // A provider parses the JSON of a tool that it defined, so text can't stand in for that.
      if (isProviders && output.type === 'json') return output;
      return boundOutput(output, (text) => bound(text, result.toolCallId));
    },
  });
}

/**
 * @param {Session} session
 * @returns {Tool<unknown, Reply>}
 */
function reader(session) {
  const schema = () => session.tool().parameters;
  return {
    description: session.tool().description,
    // A Standard Schema, which needs no second copy of the SDK. It passes anything: the core corrects mistakes.
    inputSchema: {
      '~standard': {
        version: 1,
        vendor: 'libspill',
        validate: (/** @type {unknown} */ value) => ({ value }),
        jsonSchema: { input: schema, output: schema },
      },
    },
    execute: (input) => session.callTool(input),
    toModelOutput: ({ output }) => ({ type: output.isError ? 'error-text' : 'text', value: output.text }),
  };
}

/** @type {typeof import('./ai').withSpill} */
function withSpill(tools, session, options) {
  check.object(tools, 'tools');
  checkSession(session, 'session');
  checkOptions(options, 'options');
  const readerName = session.tool().name;
  if (Object.hasOwn(tools, readerName)) {
    throw check.invalid(
      `the tools already have a ${readerName}: wrap them once, or set the policy's readerName`,
    );
  }
  const wrapped = Object.entries(tools).map(([name, tool]) => {
    const shape = (typeof options?.shape === 'function' ? options.shape(name) : options?.shape) ?? 'auto';
    // An unknown shape is refused now, not in the middle of a run.
    truncate('', { shape });
    return [name, wrap(tool, (text, callId) => session.bound(text, { tool: name, callId, shape }))];
  });
  return Object.fromEntries([...wrapped, [readerName, reader(session)]]);
}

module.exports = { withSpill };
