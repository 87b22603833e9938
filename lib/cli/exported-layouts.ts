// The layouts that one of the user's modules exports. Loading it runs it.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { SharedLayout, StructLayout } from '../layout/index.js';
import { Failure } from './command.js';

export type NamedLayout = StructLayout | SharedLayout;

interface TypeScript {
  transpile(source: string, options: { module: string; target: string }): string;
}

interface Compilable {
  _compile(code: string, file: string): void;
}

/** For a Node that cannot run TypeScript, through the compiler of the module's own project. */
function requireTypeScript(path: string): unknown {
  const require = createRequire(path);
  let typescript: TypeScript;
  try {
    typescript = require('typescript') as TypeScript;
  } catch {
    throw new Error(
      'this Node cannot run TypeScript. Give the compiled .js file, or install typescript',
    );
  }
  const compile = (module: unknown, file: string): void => {
    const options = { module: 'commonjs', target: 'es2022' };
    (module as Compilable)._compile(
      typescript.transpile(readFileSync(file, 'utf8'), options),
      file,
    );
  };
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Node 20 has no other hook for require.
  Object.assign(require.extensions, { '.ts': compile, '.mts': compile, '.cts': compile });
  return require(path);
}

async function exportsOf(path: string): Promise<unknown> {
  if (!existsSync(path)) throw new Error('there is no such file');
  try {
    return await import(pathToFileURL(path).href);
  } catch (error) {
    const isUnknown = (error as NodeJS.ErrnoException).code === 'ERR_UNKNOWN_FILE_EXTENSION';
    if (isUnknown && /\.[mc]?ts$/.test(path)) return requireTypeScript(path);
    throw error;
  }
}

/** By shape, since the module may use another copy of warpkit than this command's. */
function isNamedLayout(value: unknown): value is NamedLayout {
  const { kind, source } = Object(value) as Record<string, unknown>;
  return (kind === 'struct' || kind === 'shared') && typeof source === 'string';
}

export async function exportedLayouts(file: string): Promise<NamedLayout[]> {
  const exported = Object(
    await exportsOf(resolve(file)).catch((cause: unknown) => {
      throw new Failure(
        `Cannot load ${file}: ${cause instanceof Error ? cause.message : String(cause)}`,
        { cause },
      );
    }),
  ) as Record<string, unknown>;
  // What a CommonJS module exports arrives under `default`.
  const values = [exported, Object(exported.default) as object].flatMap((it): unknown[] =>
    Object.values(it),
  );
  const layouts = [...new Set(values.filter(isNamedLayout))];
  if (layouts.length > 0) return layouts;
  throw new Failure(`${file} exports no struct and no shared layout.`);
}
