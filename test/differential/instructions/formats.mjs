// The floating-point formats, as bit patterns in bigints.

class Format {
  constructor(exponentBits, fractionBits) {
    this.width = 1 + exponentBits + fractionBits;
    this.fractionBits = fractionBits;
    this.bias = 2 ** (exponentBits - 1) - 1;
    this.sign = 1n << BigInt(this.width - 1);
    this.leastNormal = 1n << BigInt(fractionBits);
    this.infinity = this.sign - this.leastNormal;
  }

  /** The bits of 2 to the power of `exponent`, which must be in the normal range. */
  power(exponent) {
    return BigInt(exponent + this.bias) * this.leastNormal;
  }

  value(bits) {
    const magnitude = bits & (this.sign - 1n);
    if (magnitude > this.infinity) return NaN;
    const exponent = Number(magnitude / this.leastNormal);
    const fraction = Number(magnitude % this.leastNormal) / Number(this.leastNormal);
    const finite = (fraction + Math.min(exponent, 1)) * 2 ** (Math.max(exponent, 1) - this.bias);
    return (bits & this.sign ? -1 : 1) * (magnitude === this.infinity ? Infinity : finite);
  }
}

export const FORMATS = {
  f16: new Format(5, 10),
  bf16: new Format(8, 7),
  f32: new Format(8, 23),
  f64: new Format(11, 52),
};
