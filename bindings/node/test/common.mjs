import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { open } from 'libspill';

const scratch = mkdtempSync(join(tmpdir(), 'libspill-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const newDir = () => mkdtempSync(join(scratch, 'test-'));
export const newPath = () => join(newDir(), 'spill.db');

/** The output of `seq count`. */
export const seq = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

export const inMemory = async (policy) => (await open('memory:')).session('run', policy);

/** A failing test run, with the failure where neither end shows it. */
export function failingLog() {
  const passes = (from) => Array.from({ length: 3000 }, (_, n) => `test case_${from + n} ... ok\n`).join('');
  return `${passes(0)}error: assertion failed: expected 41, got 42\n${passes(3000)}`;
}

/** Runs an ES module in a process of its own. One that can't exit is killed, and has no status. */
export const runModule = (source, flags = []) =>
  spawnSync(process.execPath, [...flags, '--input-type=module', '--eval', source], {
    cwd: new URL('.', import.meta.url),
    encoding: 'utf8',
    timeout: 300_000,
  });
