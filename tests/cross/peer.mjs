// The Node peer; see run.sh.
import { buffer } from 'node:stream/consumers';
import { open } from 'libspill';

const [location, id, verb, argument] = process.argv.slice(2);
const store = await open(location);
const session = store.session(id);
if (verb === 'bound') {
  const { locator, text } = await session.bound(await buffer(process.stdin), { shape: argument });
  process.stdout.write(`${locator}\n${text}`);
} else if (verb === 'fetch') {
  process.stdout.write(await session.fetch(argument));
} else {
  process.stdout.write((await session.callTool(argument)).text);
}
await store.close();
