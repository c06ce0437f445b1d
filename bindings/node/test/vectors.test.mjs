// The frozen formats, against the outputs that every language is held to.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { locator, preview, truncate, withoutStore } from 'libspill';
import { inMemory, seq } from './common.mjs';

const vectors = JSON.parse(readFileSync(new URL('../../../tests/vectors.json', import.meta.url), 'utf8'));
const policy = (vector) => ({ maxBytes: vector.max_bytes, hint: vector.hint });

/** Each case is given as a string and as bytes. */
async function check(section, count, produce) {
  assert.equal(vectors[section].length, count);
  for (const vector of vectors[section]) {
    const text = (vectors.texts[vector.text] ??= seq(Number(vector.text.slice('seq:'.length))));
    for (const content of [text, new TextEncoder().encode(text)]) {
      const got = await produce(vector, content);
      const sha256 = createHash('sha256').update(got).digest('hex');
      const answer = 'expect' in vector ? { expect: got } : { bytes: Buffer.byteLength(got), sha256 };
      assert.deepEqual({ ...vector, ...answer }, vector);
    }
  }
}

test('previews match', () =>
  check('preview', 175, (vector, content) => preview(content, vectors.locator, policy(vector))));

test('truncations match, from the pure call and from bound', async () => {
  await check('truncate', 85, (vector, content) => truncate(content, policy(vector)));
  await check(
    'truncate',
    85,
    async (vector, content) => (await withoutStore(policy(vector)).bound(content)).text,
  );
});

test('pages match', async () => {
  const session = await inMemory();
  await check('read', 165, async ({ offset, limit }, content) => {
    const saved = await session.save(content);
    return (await session.callTool({ locator: saved.locator, offset, limit })).text;
  });
});

test('the locator is the frozen one', () => {
  assert.equal(locator('a', 'hello'), 'spill_edd880abaefd3b4725a53360');
});
