// CUDA's math functions, on the operands that instructions get.
//
// Many start from an approximate instruction, whose last bit the emulator may have otherwise. Each
// side is then within the function's documented error, so they may differ by twice that.

import { kernelsFor, runKernels } from './run.mjs';
import { anyNaN, approximately } from './tolerance.mjs';

/** `[documented error in ulps for float and for double, functions]`, by number of arguments. */
const UNARY = [
  [0, 0, 'sqrt ceil floor trunc round rint nearbyint logb fabs'],
  [1, 1, 'cbrt log log2 log1p expm1'],
  [2, 2, 'rsqrt rcbrt exp exp2 exp10 log10 sin cos sinpi cospi asin acos atan cosh tanh erf'],
  [4, 3, 'tan sinh asinh acosh atanh'],
  [5, 8, 'erfc erfinv erfcinv erfcx normcdf normcdfinv'],
  [6, 10, 'tgamma cyl_bessel_i0 cyl_bessel_i1'],
];
const BINARY = [
  [0, 0, 'fmod remainder fdim nextafter'],
  [3, 2, 'atan2 hypot rhypot'],
  [4, 2, 'pow'],
];

function library(type, cppType) {
  const forms = (table, parameters) =>
    table.flatMap(([single, double, names]) => {
      const near = approximately(type, { ulps: 2 * (type === 'f32' ? single : double) });
      return names.split(' ').map((name) => ({
        text: `${name}${type === 'f32' ? 'f' : ''}(${parameters.join(', ')})`,
        result: type,
        sources: parameters.map(() => type),
        accepts: (...values) => near(...values) || anyNaN(type)(...values),
      }));
    });
  return { cppType, forms: [...forms(UNARY, ['a']), ...forms(BINARY, ['a', 'b'])] };
}

export const LIBRARIES = new Map([
  ['math-single', library('f32', 'float')],
  ['math-double', library('f64', 'double')],
]);

function kernel({ name, sources, forms }, type) {
  const operands = sources.map(
    (_, slot) =>
      `  const ${type} ${'ab'[slot]} = *(const ${type}*)&in[i * ${sources.length} + ${slot}];`,
  );
  return `
extern "C" __global__ void ${name}(const u64* in, u64* out, u64*, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
${operands.join('\n')}
${forms.map(({ text }, f) => `  *(${type}*)&out[${f} * count + i] = ${text};`).join('\n')}
}`;
}

export async function runLibrary(gpu, { cppType, forms }, depth) {
  const kernels = kernelsFor(forms);
  const source = ['using u64 = unsigned long long;', ...kernels.map((k) => kernel(k, cppType))];
  return runKernels(await gpu.compile(source.join('\n'), { name: 'math.cu' }), kernels, depth);
}
