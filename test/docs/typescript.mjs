import ts from 'typescript';

const host = {
  getCurrentDirectory: () => process.cwd(),
  getCanonicalFileName: String,
  getNewLine: () => '\n',
};

export const formatDiagnostics = (diagnostics) => ts.formatDiagnostics(diagnostics, host);
