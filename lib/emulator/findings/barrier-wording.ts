/** Barriers that not all threads meet. The source decides, since the optimiser reshapes branches. */
import type { Draft, Scene } from './draft.js';
import type { Party, RawFinding } from './raw-result.js';
import { lineKey } from './source-map.js';

export const SAME_BARRIER =
  'Every thread that has not returned must reach the same __syncthreads(). Move it out of ' +
  'branches and loops that depend on the thread.';

/** Inline PTX and cooperative groups may meet one barrier at several places. */
function isSyncthreads(party: Party, scene: Scene): boolean {
  return scene.source.excerpt(scene.positionOf(party)).includes('__syncthreads');
}

/** Nothing if the two are one call that the compiler duplicated. */
export function wordBarrierMismatch({ party, other }: RawFinding, scene: Scene): Draft | undefined {
  const positions = [party, other].map((each) => scene.positionOf(each));
  const [one, another] = positions.map((at) => [at, ...at.callers].map(lineKey).join());
  if (one === another || !isSyncthreads(party, scene) || !isSyncthreads(other, scene))
    return undefined;
  return {
    kind: 'barrier',
    headline: `Divergent barrier: ${scene.who(party)} and ${scene.who(other)} wait at different calls of __syncthreads().`,
    remedy: SAME_BARRIER,
    party,
    other,
  };
}

/** Nothing if the kernel can return early: the compiler may merge that path's end with the other's. */
export function wordBarrierSkipped({ party, other }: RawFinding, scene: Scene): Draft | undefined {
  const [barrier, access] = [party, other].map((each) => {
    const position = scene.positionOf(each);
    return position.callers.at(-1) ?? position;
  });
  if (!isSyncthreads(party, scene) || barrier.file !== access.file) return undefined;
  for (let line = Math.max(barrier.line, access.line); line > 0; line--) {
    const text = scene.source.excerpt({ file: barrier.file, line });
    if (/\b(return|exit)\b/.test(text)) return undefined;
    if (text.includes('__global__')) break;
  }
  return {
    kind: 'barrier',
    headline: `Divergent barrier: ${scene.who(party)} waits at a __syncthreads() that ${scene.who(other)} skips on its way to later code.`,
    remedy: SAME_BARRIER,
    party,
    other,
  };
}
