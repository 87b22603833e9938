// @ts-check
// To install from a git URL, npm builds the addon in a temporary clone, packs that clone without
// running `prepack`, and unpacks it. An addon among the prebuilds is packed, and not built twice.
import { cpSync, existsSync } from 'node:fs';

const built = 'build/Release/warpkit.node';
const folder = `prebuilds/${process.platform}-${process.arch}`;
if (existsSync(built) && !existsSync(folder)) cpSync(built, `${folder}/warpkit.node`);
