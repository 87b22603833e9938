// Where a result may differ from the recorded bits. Each rule is `(sources, got, recorded)`.

import { FORMATS } from './formats.mjs';

const isNaNOf = (type) => (bits) => Number.isNaN(FORMATS[type].value(bits));

export const anyNaN = (type) => (_, got, recorded) => [got, recorded].every(isNaNOf(type));

/** f64 arithmetic passes on one of its NaN operands, and ptxas is free to swap them. */
export const eitherNaN = (sources, got, recorded) =>
  sources.filter(isNaNOf('f64')).length > 1 && anyNaN('f64')(sources, got, recorded);

/** Any one of the bounds suffices. NaNs and signed zeros must match exactly. */
export function approximately(type, { ulps = 0, relative = 0, absolute = 0 }) {
  const format = FORMATS[type.replace('x2', '')];
  const close = (got, recorded) => {
    if (got === recorded) return true;
    const expected = format.value(recorded);
    const error = Math.abs(format.value(got) - expected);
    if (!(error > 0)) return false;
    if (Math.abs(Number(got - recorded)) <= ulps) return true;
    return error < Infinity && error <= Math.max(absolute, relative * Math.abs(expected));
  };
  return type.endsWith('x2')
    ? (_, got, recorded) =>
        close(got & 0xffffn, recorded & 0xffffn) && close(got >> 16n, recorded >> 16n)
    : (_, got, recorded) => close(got, recorded);
}
