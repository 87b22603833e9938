// Runs one NVRTC on one request.
import { isAbsolute, join, resolve, sep } from 'node:path';
import { packageRoot } from '../package-root.js';
import type { Toolchain } from '../toolchain/index.js';
import { compileError, inUsersLines, parseLog, unplacedError } from './diagnostics.js';
import type { LogEntry } from './diagnostics.js';
import { runNvrtc, type Compilation } from './native.js';
import type { Answer } from './questions.js';
import { PRELUDE, type Request } from './request.js';

/** The file in which NVRTC places errors in name expressions, and how it quotes one. */
const questionFile = '__nv_name_map';
const questionPrefix = /^#pragma nv_mangled_name /;

/** warpkit's headers, its stand-ins for the standard ones, and CUDA's. */
function libraryFolders(toolchain: Toolchain): string[] {
  const kernels = join(packageRoot(), 'kernels');
  return [kernels, join(kernels, 'std'), ...toolchain.includeDirs];
}

export function searchPath(request: Request, toolchain: Toolchain): string[] {
  return [...request.includeDirs, ...libraryFolders(toolchain)];
}

function isLibraryFile(file: string, toolchain: Toolchain): boolean {
  return libraryFolders(toolchain).some((folder) => file.startsWith(folder + sep));
}

/** What a log says about the user's code, in the user's lines. */
export function usersEntries(log: string, request: Request, toolchain: Toolchain): LogEntry[] {
  const isUsers = (file: string): boolean =>
    request.sources.has(file)
      ? file !== PRELUDE
      : file !== questionFile && !isLibraryFile(file, toolchain);
  return parseLog(log)
    .filter(({ file }) => file !== questionFile)
    .map((entry) => inUsersLines({ ...entry, file: entry.file || request.name }, isUsers))
    .filter(({ file, severity }) => severity !== 'warning' || isUsers(file));
}

function refusedQuestions(log: string, asked: readonly string[]): Map<string, string> {
  const squeezed = (text: string): string => text.replace(/\s/g, '');
  const byText = new Map(asked.map((question) => [squeezed(question), question]));
  const refused = new Map<string, string>();
  for (const { file, severity, message, quote } of parseLog(log)) {
    const question = byText.get(squeezed(quote.at(0)?.replace(questionPrefix, '') ?? ''));
    if (file === questionFile && severity === 'error' && question && !refused.has(question)) {
      refused.set(question, message);
    }
  }
  return refused;
}

/** NVRTC puts the working directory before the name of a source that it was given as text. */
function withGivenNames(ptx: string, names: Iterable<string>): string {
  const given = new Map([...names].filter((n) => !isAbsolute(n)).map((n) => [resolve(n), n]));
  return ptx.replace(
    /^(\s*\.file\s+\d+\s+)"((?:[^"\\]|\\.)*)"/gm,
    (_, start: string, text: string) => {
      const bytes = text.replace(/\\([0-7]{3}|.)/g, (_, escape: string) =>
        escape.length > 1 ? String.fromCharCode(parseInt(escape, 8)) : escape,
      );
      const name = given.get(resolve(Buffer.from(bytes, 'latin1').toString()));
      if (name === undefined) return `${start}"${text}"`;
      const escaped = Buffer.from(name)
        .toString('latin1')
        .replace(/["\\]/g, '\\$&')
        .replace(/[^ -~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
      return `${start}"${escaped}"`;
    },
  );
}

/** NVRTC takes a kernel's `[](auto x) {…}` for host code, and lets no annotation say otherwise. */
function isGenericLambda({ message, quote }: LogEntry): boolean {
  return message.includes('JIT mode') && /\]\s*[(<]|\bauto\b/.test(quote.at(0) ?? '');
}

export class Passes {
  readonly answers = new Map<string, Answer>();
  #needsDefaultDevice = false;

  constructor(
    readonly request: Request,
    readonly toolchain: Toolchain,
    readonly standIns: ReadonlyMap<string, string>,
  ) {}

  /**
   * Compiles, and records the answers to `questions`. One that the compiler refuses gets the
   * refusal as its answer, and the pass runs again without it.
   */
  async run(flags: readonly string[], questions: Iterable<string>): Promise<Compilation> {
    const { request, toolchain } = this;
    const asked = [...questions].filter((question) => !this.answers.has(question));
    const headers = new Map([...this.standIns, ...request.sources]);
    headers.delete(request.name);
    const result = await runNvrtc(toolchain, {
      name: request.name,
      source: request.sources.get(request.name) ?? '',
      headerNames: [...headers.keys()],
      headerTexts: [...headers.values()],
      options: [
        ...flags,
        ...request.flags,
        ...searchPath(request, toolchain).map((folder) => `--include-path=${folder}`),
        // The limit is the whole process's, and each compile has a stack of its own.
        '--modify-stack-limit=false',
        ...(this.#needsDefaultDevice ? ['-default-device'] : []),
        // Its own cache would start the driver, and holds no log.
        ...(toolchain.version >= 12090 ? ['--no-cache'] : []),
      ],
      nameExpressions: asked,
    });
    if (!result.failure) {
      asked.forEach((question, i) =>
        this.answers.set(question, { symbol: result.loweredNames[i] }),
      );
      return { ...result, ptx: withGivenNames(result.ptx, request.sources.keys()) };
    }

    const entries = usersEntries(result.log, request, toolchain);
    if (!this.#needsDefaultDevice && entries.some(isGenericLambda)) {
      this.#needsDefaultDevice = true;
      return this.run(flags, asked);
    }
    const refused = refusedQuestions(result.log, asked);
    if (!entries.some(({ severity }) => severity === 'error')) {
      for (const [question, error] of refused) this.answers.set(question, { error });
      if (refused.size > 0) return this.run(flags, asked);
      entries.push(unplacedError(request.name, `${result.failure} ${result.log}`.trim()));
    }
    throw compileError(`${request.name} did not compile.`, entries, request.sources);
  }
}
