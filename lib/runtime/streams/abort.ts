import { WarpkitError } from '../../errors.js';
import { refusal } from '../../validate.js';

function aborted(signal: AbortSignal): WarpkitError {
  return new WarpkitError('ABORTED', 'The wait was aborted. Work already queued still runs.', {
    cause: signal.reason,
  });
}

export function requireNotAborted(signal: AbortSignal | undefined): void {
  if (signal === undefined) return;
  // By shape, since a test runner's sandbox has an AbortSignal class of its own.
  if (typeof (signal as Partial<AbortSignal> | null)?.addEventListener !== 'function') {
    throw refusal('signal', 'an AbortSignal', signal);
  }
  if (signal.aborted) throw aborted(signal);
}

export async function abortable(wait: Promise<unknown>, signal: AbortSignal): Promise<void> {
  let onAbort = (): void => undefined;
  const abort = new Promise((_, reject) => (onAbort = () => reject(aborted(signal))));
  signal.addEventListener('abort', onAbort);
  try {
    await Promise.race([wait, abort]);
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}
