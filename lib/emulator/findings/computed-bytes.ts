/**
 * Which bytes of each register the code computes with. The rest it only moves about and stores, as
 * it does with a struct's padding, however the compiler packs and unpacks it on the way.
 */
import type { Operand } from '../../ptx/syntax.js';
import { namesIn, type Step, type ValueFlow } from './value-flow.js';

/** Bit n stands for byte n. */
type Bytes = number;
const ALL: Bytes = 0xff;

function lowBytes(count: number): Bytes {
  return 2 ** count - 1;
}

/** Of the last type in the opcode. */
export function widthOf(opcode: string): number {
  return Number(/(\d+)$/.exec(opcode)?.[1] ?? 64) / 8;
}

function literal(operand: Operand | undefined): bigint | undefined {
  return operand?.kind === 'integer' ? operand.value : undefined;
}

function bytesWhere(test: (byte: number) => boolean): Bytes {
  return [0, 1, 2, 3, 4, 5, 6, 7].reduce((mask, byte) => mask | (Number(test(byte)) << byte), 0);
}

/** The bytes that a shift by `bits` brings to `wanted`; positive is to the right. */
function shifted(wanted: Bytes, bits: number): Bytes {
  const by = (bytes: number): Bytes => (bytes < 0 ? wanted >> -bytes : wanted << bytes);
  return Math.abs(bits) >= 64 ? 0 : (by(Math.floor(bits / 8)) | by(Math.ceil(bits / 8))) & ALL;
}

function permuted(wanted: Bytes, selector: bigint): Bytes[] {
  const chosen = [0, 1, 2, 3]
    .filter((byte) => wanted & (1 << byte))
    .reduce((mask, byte) => mask | (1 << Number((selector >> BigInt(4 * byte)) & 7n)), 0);
  return [chosen & 0xf, chosen >> 4];
}

/**
 * For a step that only rearranges bytes, those of each input that end up in the `wanted` bytes of
 * its result. Inputs beyond the list are computed with.
 */
function carried({ verb, inputs, instruction: { opcode } }: Step, wanted: Bytes): Bytes[] {
  const [second, third] = [literal(inputs.at(1)), literal(inputs.at(2))];
  switch (verb) {
    case 'st':
      return inputs.map(() => 0);
    case 'mov':
    case 'shfl':
      return [wanted];
    case 'selp':
    case 'or':
      return [wanted, wanted];
    case 'and':
      if (second === undefined) return [];
      return [wanted & bytesWhere((byte) => ((second >> BigInt(8 * byte)) & 0xffn) !== 0n)];
    case 'cvt':
      return /^cvt(\.[us]\d+){2}$/.test(opcode) ? [wanted & lowBytes(widthOf(opcode))] : [];
    case 'shl':
    case 'shr':
      return second === undefined
        ? []
        : [shifted(wanted, Number(verb === 'shr' ? second : -second))];
    case 'bfe':
      if (second === undefined || third === undefined) return [];
      return [
        shifted(wanted & lowBytes(Math.min(8, Math.ceil(Number(third) / 8))), Number(second)),
      ];
    case 'bfi':
      return third === undefined ? [] : [shifted(wanted, -Number(third)), wanted];
    case 'prmt':
      return third === undefined || opcode !== 'prmt.b32' ? [] : permuted(wanted, third);
    default:
      return [];
  }
}

export function computedBytes(flow: ValueFlow): ReadonlyMap<string, Bytes> {
  const computed = new Map<string, Bytes>();
  // Backwards, so that most steps are visited once.
  const pending = [...flow.steps];
  const need = (name: string, bytes: Bytes): void => {
    const known = computed.get(name) ?? 0;
    if ((bytes & ~known) === 0) return;
    computed.set(name, known | bytes);
    for (const step of flow.makersOf(name)) pending.push(step);
  };

  for (let step = pending.pop(); step; step = pending.pop()) {
    const { results, inputs, address, verb } = step;
    const partBytes = (parts: number): number =>
      verb === 'mov' ? widthOf(step.instruction.opcode) / parts : 8;
    // `mov` packs or unpacks the parts of a vector.
    const part = partBytes(results.length);
    const wanted = (verb === 'mov' ? results : results.slice(0, 1)).reduce(
      (mask, name, i) => mask | (((computed.get(name) ?? 0) & lowBytes(part)) << (i * part)),
      0,
    );
    const passed = carried(step, wanted);
    for (const [index, input] of inputs.entries()) {
      const bytes = passed.at(index) ?? ALL;
      const names = namesIn(input);
      const size = partBytes(names.length);
      for (const [i, name] of names.entries()) {
        need(name, verb === 'mov' ? (bytes >> (i * size)) & lowBytes(size) : bytes);
      }
    }
    if (address?.base !== undefined) need(address.base, ALL);
  }
  return computed;
}
