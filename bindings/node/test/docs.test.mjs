// Runs each snippet of docs/node.md as it stands, with the names that it takes for granted.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { fileURLToPath } from 'node:url';
import { newDir, runModule } from './common.mjs';

const manual = readFileSync(new URL('../../../docs/node.md', import.meta.url), 'utf8');
const snippets = Array.from(manual.matchAll(/^```js\n(.*?)^```$/gms), ([, code]) => code);

const given = `import assert from 'node:assert/strict';
  import { failingLog, inMemory, newDir } from './common.mjs';
  Object.assign(globalThis, { runId: 'run', output: failingLog(), session: await inMemory({ maxBytes: 8192 }) });
  process.chdir(newDir());`;

const cases = {
  'the first steps': {
    after: `assert.ok(text.includes(locator) && Buffer.byteLength(text) <= 8192);
      assert.match(reply.text, /expected 41/);`,
  },
  'a writer': { after: 'assert.equal(totalBytes, 588_895); assert.match(text, /Full result saved/);' },
  'the AI SDK': {
    before: `import { MockLanguageModelV3 } from 'ai/test';
      import { z } from 'zod';
      const bash = { inputSchema: z.object({}), execute: () => output };
      const content = [{ type: 'tool-call', toolCallId: 'c', toolName: 'bash', input: '{}' }];
      const usage = { inputTokens: {}, outputTokens: {} };
      const model = new MockLanguageModelV3({ doGenerate: { content, usage, finishReason: { unified: 'tool-calls' } } });`,
    after:
      'assert.match(result.response.messages[1].content[0].output.value, /expected 41.*Full result saved/s);',
  },
  'deepseek-harness': {
    before: `import { Context } from '@deepseek-ai/cordis';
      import SystemPrompt from '@deepseek-ai/dsh-system-prompt';
      import Tools from '@deepseek-ai/dsh-tools';
      const ctx = new Context();
      await ctx.plugin(SystemPrompt);
      await ctx.plugin(Tools);`,
    after: "assert.ok(ctx.spillStore && ctx.tools.get('read_spill'));",
  },
  "the host's own store": {
    before: `const kept = new Map();
      const blobs = {
        put: async (id, key, value) => kept.set(key + id, value),
        get: async (id, key) => kept.get(key + id),
      };`,
    after: `const expected = await session.bound(output);
      assert.equal(await bound('run', 'small'), 'small');
      assert.equal(kept.size, 0);
      assert.equal(await bound('run', output), expected.text);
      for (const query of [{ pattern: 'error' }, { start_line: -2 }, { offset: 70_000 }]) {
        const args = { locator: '"' + expected.locator + '"', ...query };
        assert.deepEqual(await callTool('run', args), { ...(await session.callTool(args)), isError: false });
        assert.match((await callTool('other', args)).text, /no saved result/);
      }
      blobs.put = blobs.get = () => Promise.reject(new Error('down'));
      assert.match(await bound('run', output), /bytes truncated/);
      assert.equal((await callTool('run', { locator: expected.locator })).isError, true);`,
  },
};

test('every snippet has a case', () => assert.equal(snippets.length, Object.keys(cases).length));

for (const [index, [name, { before = '', after }]] of Object.entries(cases).entries()) {
  test(`the snippet for ${name} does what the page says`, () => {
    const { status, stderr } = runModule([given, before, snippets[index], after].join('\n'));
    assert.equal(status, 0, stderr);
  });
}

test('the example bounds a command and answers the tool', () => {
  const example = fileURLToPath(new URL('../examples/step.mjs', import.meta.url));
  const printed = execFileSync(process.execPath, [example, `${newDir()}/spill.db`], { encoding: 'utf8' });
  assert.match(printed, /Full result saved at.*\n31337:31337\n/s);
});
