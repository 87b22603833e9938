// @ts-check
// Formats all the code or, with --check, fails if any is not formatted.
import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const checking = process.argv.includes('--check');

// Each release of clang-format breaks some lines differently, so the version is fixed.
const clangFormat = process.env.CLANG_FORMAT ?? 'clang-format-14';

// The tests' kernels are left alone: findings and diagnostics are matched to their lines.
const patterns = ['*.h', '*.cc', '*.cu', '*.cuh', ':!test/**/*.cu', ':!test/**/*.cuh'];
const listed = execFileSync('git', ['ls-files', '-z', '--', ...patterns], { encoding: 'utf8' });
const cppFiles = listed.split('\0').filter(Boolean);

/** @type {[string, string[]][]} */
const commands = [
  [
    process.execPath,
    [
      'node_modules/prettier/bin/prettier.cjs',
      checking ? '--check' : '--write',
      '--log-level=warn',
      '.',
    ],
  ],
  [clangFormat, [...(checking ? ['--dry-run', '--Werror'] : ['-i']), ...cppFiles]],
];
for (const [program, args] of commands) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) console.error(`Cannot run ${program}. Install it, or name it in CLANG_FORMAT.`);
  if (status !== 0) process.exitCode = 1;
}
