import { WarpkitError } from '../errors.js';

/** For text that is not PTX, or that no assembler would take. */
export function invalidPtx(line: number, message: string): WarpkitError {
  return new WarpkitError('COMPILE', `The PTX is invalid at its line ${line}: ${message}.`, {
    diagnostics: [{ file: 'PTX', line, severity: 'error', message }],
  });
}
