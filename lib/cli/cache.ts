import { parseArgs } from 'node:util';
import { cacheUsage, clearCache } from '../compiler/index.js';
import { megabytes, oneOf, printJson } from './command.js';

export const help = `Usage: warpkit cache [show | clear] [--json]

Shows or clears the cache of compiled kernels. WARPKIT_CACHE_DIR moves it, and
WARPKIT_CACHE_SIZE (such as 512M) bounds it.

  --clear  the same as clear
  --json   print { folder, entries, bytes, limit }`;

export function run(args: string[]): number {
  const options = { clear: { type: 'boolean' }, json: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const action = oneOf('The action', positionals.join(' ') || 'show', ['show', 'clear']);
  if (action === 'clear' || values.clear) clearCache();
  const usage = cacheUsage();
  const { folder, entries, bytes, limit } = usage;
  const text = `${folder}\n${entries} compiled, ${megabytes(bytes)} of ${megabytes(limit)}`;
  if (values.json) printJson(usage);
  else console.log(text);
  return 0;
}
