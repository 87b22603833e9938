import type { Initializer, Variable } from '../../ptx/syntax.js';
import type { Width } from './ir.js';

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

/** Of a type that memory can hold, such as `u16` or `bf16x2`. */
export function typeBytes(type: string): number | undefined {
  if (/^b?f16x2$/.test(type)) return 4;
  const match = /^(?:[bsu](8|16|32|64)|b(128)|b?f(16)|f(32|64))$/.exec(type);
  return match ? Number(match.slice(1).join('')) / 8 : undefined;
}

export function widthOf(bytes: number): Width {
  return bytes > 4 ? 'wide' : 'narrow';
}

/** Textures, samplers and surfaces are handles. */
export function elementBytes(variable: Variable): number {
  return typeBytes(variable.type) ?? 8;
}

export function isList(
  initializer: Initializer | undefined,
): initializer is readonly Initializer[] {
  return Array.isArray(initializer);
}

/** With the length of a `[]` taken from the initialiser, and a vector as a last dimension. */
export function shapeOf({ dimensions, initializer, components }: Variable): number[] {
  const shape = [...dimensions];
  if (shape[0] === 0 && isList(initializer)) shape[0] = initializer.length;
  return components > 1 ? [...shape, components] : shape;
}

export function sizeOf(variable: Variable): number {
  return shapeOf(variable).reduce((bytes, length) => bytes * length, elementBytes(variable));
}

export function alignmentOf(variable: Variable): number {
  return variable.align ?? elementBytes(variable) * variable.components;
}

/** Places variables in order, each at its own alignment. */
export function pack(
  variables: readonly Variable[],
  start = 0,
): { spans: { offset: number; bytes: number }[]; end: number } {
  let end = start;
  const spans = variables.map((variable) => {
    const span = { offset: alignUp(end, alignmentOf(variable)), bytes: sizeOf(variable) };
    end = span.offset + span.bytes;
    return span;
  });
  return { spans, end };
}
