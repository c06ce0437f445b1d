// Prints `<name> <median ns>` for each measure.
//
//     node bench.mjs DIR TEXT      a scratch folder, and a file of at least 40 MiB of real text
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { Context } from '@deepseek-ai/cordis';
import { CallId } from '@deepseek-ai/dsh-llm';
import { SessionId } from '@deepseek-ai/dsh-session';
import LocalSpillStore from '@deepseek-ai/dsh-spill-local';
import { open } from 'libspill';

const [KIB, MIB] = [1 << 10, 1 << 20];
const [dir, file] = process.argv.slice(2);
if (!dir || !file) throw new Error('give a scratch folder as DIR and a file as TEXT');
const text = readFileSync(file).subarray(0, 40 * MIB);
if (text.length < 40 * MIB) throw new Error(`${file} holds less than 40 MiB`);

/** @type {(name: string, samples: number[]) => void} */
function report(name, samples) {
  const median = samples.toSorted((a, b) => a - b)[samples.length >> 1];
  console.log(name, Math.round(median * 1e6));
}

/** @type {(work: () => Promise<unknown>) => Promise<number>} */
async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** @type {(name: string, count: number, work: (n: number) => Promise<unknown>) => Promise<void>} */
async function measure(name, count, work) {
  const samples = [];
  for (let n = 0; n < count; n++) samples.push(await time(() => work(n)));
  report(name, samples);
}

/**
 * The longest that the event loop went without turning. Watching takes a core, so no such run is timed.
 * @type {(work: () => Promise<unknown>) => Promise<number>}
 */
async function stall(work) {
  const run = { done: false };
  let [longest, last] = [0, performance.now()];
  const finished = work().finally(() => (run.done = true));
  while (!run.done) {
    await turn();
    const now = performance.now();
    [longest, last] = [Math.max(longest, now - last), now];
  }
  await finished;
  return longest;
}

// What an earlier run left would turn saves into replays.
const [durablePath, relaxedPath, localRoot] = ['node.db', 'node-relaxed.db', 'dsh-local'].map((name) =>
  join(dir, name),
);
function clear() {
  const databases = [durablePath, relaxedPath].flatMap((path) => [path, `${path}-wal`, `${path}-shm`]);
  for (const path of [...databases, localRoot]) rmSync(path, { recursive: true, force: true });
}
mkdirSync(dir, { recursive: true });
clear();

const durable = await open(durablePath);
const session = durable.session('bench');
await measure('save_64k', 200, (n) => session.save(text.subarray(n * 64 * KIB, (n + 1) * 64 * KIB)));
const { locator } = await session.save(text);
await measure('page', 5000, (n) => session.read(locator, (n * 2_654_435_761) % (text.length - 8192), 8192));
const small = text.toString('utf8', 0, KIB);
await measure('inline', 20_000, () => session.bound(small, { tool: 'bash' }));
await durable.close();

const relaxed = await open(relaxedPath, { relaxed: true });
const ours = relaxed.session('bench');
const local = new LocalSpillStore(new Context(), { root: localRoot });
const owner = { sessionId: SessionId('bench') };
const source = { toolName: 'bash', callId: CallId('call'), label: 'result' };
/** @type {Record<string, (content: string) => Promise<unknown>>} */
const savers = {
  relaxed: (content) => ours.save(content, { tool: 'bash' }),
  dsh_local: (content) => local.saveText({ owner, source, suggestedName: 'bash.txt', content }),
};

let serial = 0;
/** A flat string that was never saved before. @type {(size: number) => string} */
function distinct(size) {
  const start = (serial * size) % (text.length - size + 1);
  const bytes = Buffer.from(text.subarray(start, start + size));
  bytes.write(`${serial++}\n`);
  return bytes.toString();
}

for (const { label, size, count } of [
  { label: '64k', size: 64 * KIB, count: 201 },
  { label: '4m', size: 4 * MIB, count: 15 },
  { label: '40m', size: 40 * MIB, count: 5 },
]) {
  for (const [suffix, observe] of Object.entries({ '': time, _stall: stall })) {
    const runs = Object.entries(savers).map(([name, save]) => ({
      name,
      save,
      samples: /** @type {number[]} */ ([]),
    }));
    for (let n = 0; n < count; n++) {
      const content = distinct(size);
      for (const { save, samples } of runs) samples.push(await observe(() => save(content)));
    }
    for (const { name, samples } of runs) report(`${name}_${label}${suffix}`, samples);
  }
}
await relaxed.close();
