import { fileURLToPath } from 'node:url';
import t from 'tap';
import ts from 'typescript';

t.test('the published declarations infer the types of values', async (t) => {
  const program = ts.createProgram([fileURLToPath(new URL('fixtures/types.ts', import.meta.url))], {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2022,
    types: ['node'],
  });
  const host = {
    getCurrentDirectory: () => '',
    getCanonicalFileName: String,
    getNewLine: () => '\n',
  };
  t.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host), '');
});
