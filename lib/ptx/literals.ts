import type { FloatLiteral, IntegerLiteral, Literal } from './syntax.js';

const scratch = new DataView(new ArrayBuffer(8));

export function integerLiteral(value: bigint | number | boolean): IntegerLiteral {
  return { kind: 'integer', value: BigInt(value) };
}

export function floatLiteral(value: number, width: 32 | 64 = 64): FloatLiteral {
  if (width === 32) {
    scratch.setFloat32(0, value);
    return { kind: 'float', width, bits: BigInt(scratch.getUint32(0)) };
  }
  scratch.setFloat64(0, value);
  return { kind: 'float', width, bits: scratch.getBigUint64(0) };
}

export function numberOf(literal: Literal): number {
  if (literal.kind === 'integer') return Number(literal.value);
  scratch.setBigUint64(0, literal.bits);
  return literal.width === 32 ? scratch.getFloat32(4) : scratch.getFloat64(0);
}

/** The bits that a literal has as a value of `width` bits, which is a float or is not. */
export function bitsOf(literal: Literal, width: number, float: boolean): bigint {
  if (literal.kind === 'integer' && !float) return BigInt.asUintN(width, literal.value);
  if (literal.kind === 'float' && literal.width === width) return literal.bits;
  return floatLiteral(numberOf(literal), width === 64 ? 64 : 32).bits;
}
