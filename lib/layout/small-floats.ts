/** The two 16-bit floating-point formats. Both have a sign bit, then exponent, then fraction. */

const SIGN = 0x8000;
const probe = new DataView(new ArrayBuffer(8));

/** 2^i at index i + 160: `**` is slow, and not exact on every engine. */
const POWERS = new Float64Array(321);
POWERS[160] = 1;
for (let i = 1; i <= 160; i++) {
  POWERS[160 + i] = POWERS[159 + i] * 2;
  POWERS[160 - i] = POWERS[161 - i] / 2;
}

/** Adding this leaves a double no bits for a fraction, so the hardware rounds it to even. */
const ROUNDER = 2 ** 52;

/** Rounds once, to nearest even. Going through `Math.fround` would round twice. */
function toBits(value: number, fractionBits: number, bias: number): number {
  if (Number.isNaN(value)) return 0x7fff;
  probe.setFloat64(0, value);
  const top = probe.getUint16(0);
  const infinity = (2 * bias + 1) << fractionBits;
  const exponent = Math.max(((top & ~SIGN) >> 4) - 1023, 1 - bias);
  if (exponent > bias) return (top & SIGN) | infinity;
  const units = Math.abs(value) * POWERS[160 + fractionBits - exponent] + ROUNDER - ROUNDER;
  // A normal number's leading 1 is still in `units`, and a round-up carries into the exponent.
  return (top & SIGN) | (((exponent + bias - 1) << fractionBits) + units);
}

function fromBits(bits: number, fractionBits: number, bias: number): number {
  const one = 1 << fractionBits;
  const exponent = (bits & ~SIGN) >> fractionBits;
  const fraction = bits & (one - 1);
  let magnitude: number;
  if (exponent === 2 * bias + 1) magnitude = fraction === 0 ? Infinity : NaN;
  else if (exponent === 0) magnitude = fraction * POWERS[161 - bias - fractionBits];
  else magnitude = (one + fraction) * POWERS[160 + exponent - bias - fractionBits];
  return bits & SIGN ? -magnitude : magnitude;
}

export const f16ToBits = (value: number): number => toBits(value, 10, 15);
export const f16FromBits = (bits: number): number => fromBits(bits, 10, 15);
export const bf16ToBits = (value: number): number => toBits(value, 7, 127);
export const bf16FromBits = (bits: number): number => fromBits(bits, 7, 127);
