// Runs the kernels of a file in kernels/. Each is `CASE(name)` under a comment with its launch and,
// if it has a bug, the one kind of finding that it must give:
//
//   // grid=4 block=64 shared=256 cooperative finds=race
//
// The findings must point at every line of the case that ends in `// here`, and at no other line
// but those that end in `// there`, in helpers or beside the point. A case marked `optimised` is
// left out of debug builds, where calls hide what tells its flags from its data.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { open, u32 } from 'warpkit';

const INPUT_WORDS = 4096;
const OUTPUT_WORDS = 8192;

function randomWords() {
  let state = 12345;
  return Uint32Array.from({ length: INPUT_WORDS }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state ^ (state >>> 15);
  });
}

function casesIn(source) {
  const lines = source.split('\n');
  const marked = (mark) => lines.flatMap((text, i) => (text.endsWith(`// ${mark}`) ? [i + 1] : []));
  const starts = lines.flatMap((text, i) => (text.startsWith('CASE(') ? [i] : []));
  return starts.map((start, n) => {
    const settings = Object.fromEntries(lines[start - 1].split(' ').map((word) => word.split('=')));
    const { grid = 1, block, shared = 0, finds } = settings;
    const required = marked('here').filter((line) => line > start && !(line > starts[n + 1]));
    return {
      name: /\((\w+)\)/.exec(lines[start])[1],
      config: {
        grid: +grid,
        block: +block,
        sharedBytes: +shared,
        cooperative: 'cooperative' in settings,
      },
      finds,
      optimised: 'optimised' in settings,
      required,
      allowed: [...required, ...marked('there')],
    };
  });
}

/** An emulator that closes with the test. */
export function emulatorFor(t, options) {
  const gpu = open({ device: 'emulator', ...options });
  t.teardown(() => gpu.close());
  return gpu;
}

export async function runCases(t, name, options) {
  const gpu = emulatorFor(t);
  const path = fileURLToPath(new URL(`kernels/${name}`, import.meta.url));
  const module = await gpu.compileFile(path, options);
  const cases = casesIn(readFileSync(path, 'utf8')).filter(
    ({ optimised }) => !(optimised && options?.debug),
  );
  const input = gpu.upload(randomWords());
  for (const { name, config, finds, required, allowed } of cases) {
    const output = gpu.zeros(u32, OUTPUT_WORDS);
    const { findings } = await module.kernel(name).inspect(config, input, output);
    const lines = findings.flatMap(({ line, other }) => (other ? [line, other.line] : [line]));
    t.strictSame(
      {
        kinds: [...new Set(findings.map(({ kind }) => kind))],
        missedLines: required.filter((line) => !lines.includes(line)),
        wrongLines: lines.filter((line) => !allowed.includes(line)),
      },
      { kinds: finds ? [finds] : [], missedLines: [], wrongLines: [] },
      `${name.replaceAll('_', ' ')}: ${finds ?? 'no finding'}`,
      { messages: findings.map(({ message }) => message) },
    );
    output.dispose();
  }
}
