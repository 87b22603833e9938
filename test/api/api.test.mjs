import { readFileSync } from 'node:fs';
import t from 'tap';
import ts from 'typescript';
import { formatDiagnostics } from '../docs/typescript.mjs';
import { isOurs, program, snapshot, snapshotFile } from './declarations.mjs';

t.test('the public API is as recorded', async (t) => {
  t.equal(
    snapshot(),
    readFileSync(snapshotFile, 'utf8'),
    'A line that is changed or gone may break users. If it is meant: npm run api:refresh',
  );
});

t.test('the declarations are sound without their internal parts', async (t) => {
  const files = program.getSourceFiles().filter(isOurs);
  t.ok(files.length > 0);
  t.equal(formatDiagnostics(files.flatMap((file) => ts.getPreEmitDiagnostics(program, file))), '');
});
