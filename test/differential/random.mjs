// Seeded random numbers. The recordings depend on every value that these give.

export class Random {
  #state;

  /** The seed is text, so that a change to one test leaves the others' values alone. */
  constructor(seed) {
    this.#state = [...seed].reduce((h, c) => Math.imul(h ^ c.charCodeAt(0), 0x01000193), 1);
  }

  word() {
    let z = (this.#state = (this.#state + 0x9e3779b9) | 0);
    z = Math.imul(z ^ (z >>> 16), 0x85ebca6b);
    z = Math.imul(z ^ (z >>> 13), 0xc2b2ae35);
    return (z ^ (z >>> 16)) >>> 0;
  }

  below(limit) {
    return this.word() % limit;
  }

  pick(values) {
    return values[this.below(values.length)];
  }

  /** A bigint of up to 64 bits. */
  bits(count) {
    return BigInt.asUintN(count, (BigInt(this.word()) << 32n) | BigInt(this.word()));
  }
}
