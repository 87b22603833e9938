// The file that holds what a GPU gave for one suite.
//
// It is Brotli over a line of JSON and then each row's values. A row is stored as its XOR with the
// earlier row most like it, a byte plane at a time: forms that differ by a modifier mostly agree.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

const fileOf = (folder, suite) => join(folder, `${suite}.br`);
const xor = (bytes, base) => (base ? bytes.map((byte, i) => byte ^ base[i]) : bytes);

function transposed(bytes, columns) {
  const rows = bytes.length / columns;
  return bytes.map((_, i) => bytes[(i % rows) * columns + Math.floor(i / rows)]);
}

function closest(planes, earlier) {
  let best = { base: -1, cost: planes.reduce((count, byte) => count + (byte !== 0), 0) };
  earlier.forEach((other, base) => {
    if (other.length !== planes.length) return;
    let cost = 0;
    for (let i = 0; i < planes.length && cost < best.cost; i++) cost += planes[i] !== other[i];
    if (cost < best.cost) best = { base, cost };
  });
  return best.base;
}

/** `about` says where and how the rows were made. `quality` is Brotli's. */
export function writeRecording(folder, suite, about, rows, quality) {
  const earlier = [];
  const stored = rows.map(({ name, inputs, values }) => {
    const planes = transposed(new Uint8Array(values.slice().buffer), 8);
    const base = closest(planes, earlier);
    earlier.push(planes);
    return { entry: [name, inputs, values.length, base], bytes: xor(planes, earlier[base]) };
  });
  const header = JSON.stringify({ ...about, rows: stored.map(({ entry }) => entry) });
  const whole = Buffer.concat([Buffer.from(`${header}\n`), ...stored.map(({ bytes }) => bytes)]);
  const packed = brotliCompressSync(whole, {
    params: { [constants.BROTLI_PARAM_QUALITY]: quality },
  });
  writeFileSync(fileOf(folder, suite), packed);
  return packed.length;
}

/** Gives `about`, with `rows`: name -> `{ inputs, values }`. */
export function readRecording(folder, suite) {
  const whole = new Uint8Array(brotliDecompressSync(readFileSync(fileOf(folder, suite))));
  let offset = whole.indexOf('\n'.charCodeAt(0)) + 1;
  const header = JSON.parse(new TextDecoder().decode(whole.subarray(0, offset)));
  const earlier = [];
  const rows = header.rows.map(([name, inputs, length, base]) => {
    const planes = xor(whole.subarray(offset, (offset += 8 * length)), earlier[base]);
    earlier.push(planes);
    return [name, { inputs, values: new BigUint64Array(transposed(planes, length).buffer) }];
  });
  return { ...header, rows: new Map(rows) };
}
