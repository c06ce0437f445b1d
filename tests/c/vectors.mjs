// Prints tests/vectors.json as C tables, since C has no JSON reader.
import { readFileSync } from 'node:fs';

const vectors = JSON.parse(readFileSync(new URL('../vectors.json', import.meta.url), 'utf8'));

/** @param {string | number} value */
const literal = (value) =>
  typeof value === 'number'
    ? `${value}`
    : `"${Array.from(Buffer.from(value), (byte) => `\\${byte.toString(8)}`).join('')}"`;

/** @param {string} type @param {string} name @param {object[]} rows */
function printTable(type, name, rows) {
  console.log(`static const ${type} ${name}[] = {`);
  for (const row of rows) {
    console.log(`{${Object.entries(row).map(([field, value]) => `.${field} = ${literal(value)}`)}},`);
  }
  console.log('};');
}

console.log(`static const char LOCATOR[] = ${literal(vectors.locator)};`);
const texts = Object.entries(vectors.texts).map(([name, content]) => ({ name, content }));
printTable('named_text', 'TEXTS', texts);
for (const section of ['preview', 'truncate', 'read']) {
  printTable('vector', section.toUpperCase(), vectors[section]);
}
