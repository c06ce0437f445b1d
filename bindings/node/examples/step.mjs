// One step of an agent loop: bound a command's output, then answer the model's call of read_spill.
//
//     node step.mjs [STORE]
import { spawn } from 'node:child_process';
import { pipeline } from 'node:stream/promises';
import { open } from 'libspill';

const store = await open(process.argv[2] ?? 'memory:');
const session = store.session('run-1', { maxBytes: 512 });

const command = spawn('seq', ['100000'], { stdio: ['ignore', 'pipe', 'inherit'] });
const writer = session.boundWriter({ tool: 'bash' });
await pipeline(command.stdout, writer);
const { text, locator } = await writer.finish();
console.log(text);

// The model, offered session.tool(), asks for what it was not shown.
const reply = await session.callTool({ locator, pattern: '^31337$' });
console.log(reply.text);

await store.close();
process.exitCode = reply.isError ? 1 : 0;
