import { writeFileSync } from 'node:fs';
import { snapshot, snapshotFile } from './declarations.mjs';

writeFileSync(snapshotFile, snapshot());
