// @ts-check
// Removes what earlier builds left in the folders that ship. tsc never deletes a file of its own.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const prebuilds = readdirSync('prebuilds').filter((entry) => entry !== '.gitkeep');
for (const folder of ['dist', ...prebuilds.map((entry) => join('prebuilds', entry))]) {
  rmSync(folder, { recursive: true, force: true });
}
