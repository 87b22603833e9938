import { createRequire } from 'node:module';
import { join } from 'node:path';
import { packageRoot } from './package-root.js';

/** The addon's parts. The TypeScript that uses a part declares its functions. */
type Part = 'driver' | 'compiler' | 'emulator' | 'engine';

let addon: Record<Part, unknown> | undefined;

/** Loads the addon on first use, so that layouts work without it. */
export function addonPart(part: Part): unknown {
  addon ??= load();
  return addon[part];
}

function load(): Record<Part, unknown> {
  const root = packageRoot();
  const require = createRequire(join(root, 'package.json'));
  // WARPKIT_ADDON names another build of the addon, such as the one with sanitizers.
  const path =
    process.env.WARPKIT_ADDON ??
    (require('node-gyp-build') as { path(root: string): string }).path(root);
  return require(path) as Record<Part, unknown>;
}
