// Random CUDA C++ kernels with divergent control flow, whose results no schedule can change.
// To read one: node test/differential/programs/random-kernel.mjs SEED
//
// A statement is generated for a scope, which says what is safe there:
//   block   every thread still running is here, so barriers are allowed
//   mask    a variable that names the lanes that are here, so warp functions are allowed
//   loop    break and continue are allowed
//   leave   a statement that returns, where no other thread will wait for this one

import { fileURLToPath } from 'node:url';
import { Random } from '../random.mjs';

const VARIABLES = ['a', 'b', 'c', 'd'];
const COUNTERS = 8;
const DIGEST = 'mix(mix(mix(a, b), mix(c, d)), own[a % 5])';
const OWN = 'unsigned own[5] = {a, b, c, d, 5};';

const indent = (lines) => lines.map((line) => `  ${line}`);

class Generator {
  #random;
  #names = 0;
  #callable = [];

  constructor(seed) {
    this.#random = new Random(`kernel ${seed}`);
  }

  #below = (limit) => this.#random.below(limit);
  #pick = (values) => this.#random.pick(values);
  #variable = () => this.#pick(VARIABLES);
  #fresh = (prefix) => `${prefix}${this.#names++}`;

  #value(depth = 2) {
    if (depth === 0) return this.#below(6) ? this.#variable() : `${this.#below(1000)}u`;
    const [x, y] = [this.#value(depth - 1), this.#value(this.#below(depth))];
    return this.#pick([
      `(${x} ${this.#pick(['+', '-', '*', '^', '|', '&'])} ${y})`,
      `(${x} + ${y})`,
      `(${x} ${this.#pick(['<<', '>>'])} ${y} % 32)`,
      `(${x} ${this.#pick(['/', '%'])} (${y} % 97 + 1))`,
      `${this.#pick(['min', 'max', '__umulhi', '__vaddus4'])}(${x}, ${y})`,
      `unsigned((${x} * 0x100000001ull + ${y}) >> 19)`,
      `unsigned(int(${x}) >> 7)`,
      `unsigned(short(${x}) * (signed char)${y})`,
      `__float_as_uint(__fmaf_rn(float(${x}), 0.37f, float(int(${y}))))`,
      `(${x} < ${y} ? ${this.#variable()} : ~${this.#variable()})`,
      `in[${x} % 8192]`,
      `own[${x} % 5]`,
    ]);
  }

  #condition() {
    const test = () =>
      this.#pick([
        `${this.#value(1)} % ${2 + this.#below(5)} == 0`,
        `${this.#variable()} * 3 < ${this.#value(1)}`,
        `threadIdx.x % ${2 + this.#below(40)} < ${1 + this.#below(12)}`,
      ]);
    return this.#below(4) ? test() : `${test()} ${this.#pick(['&&', '||'])} ${test()}`;
  }

  #absorb(value) {
    const target = this.#variable();
    return `${target} = mix(${target}, ${value});`;
  }

  #body(scope, depth, count = 1 + this.#below(3)) {
    return indent(Array.from({ length: count }, () => this.#statement(scope, depth)).flat());
  }

  #statement(scope, depth) {
    const choices = [
      () => [this.#absorb(this.#value())],
      () => [`own[${this.#variable()} % 5] += ${this.#value(1)};`],
      () => this.#atomic(),
    ];
    if (this.#callable.length > 0) choices.push(() => this.#call(scope));
    if (scope.loop || scope.leave) choices.push(() => this.#jump(scope));
    if (scope.mask) choices.push(...Array(2).fill(() => this.#warpFunction(scope.mask)));
    if (scope.block) choices.push(...Array(2).fill(() => this.#barrier()));
    if (depth > 0) {
      const nested = [this.#branch, this.#loop, this.#switch, this.#branch, this.#loop];
      if (scope.mask) nested.push(this.#maskedBranch, this.#maskedLoop, this.#maskedSwitch);
      if (scope.block) nested.push(this.#blockLoop, this.#blockLoop);
      choices.push(...nested.map((make) => () => make.call(this, scope, depth - 1)));
    }
    return this.#pick(choices)();
  }

  #jump({ loop, leave }) {
    const jumps = [...(loop ? ['break;', 'continue;'] : []), ...(leave ? [leave] : [])];
    return [`if (${this.#condition()}) ${this.#pick(jumps)}`];
  }

  #call({ mask }) {
    const usable = this.#callable.filter((callee) => mask || !callee.needsMask);
    const { name } = this.#pick(usable);
    return [
      this.#absorb(`${name}(in, counters, ${mask ?? 0}, ${this.#value(1)}, ${this.#variable()})`),
    ];
  }

  // A counter only ever meets one operation, and that one commutes.
  #atomic() {
    const operation = this.#below(4);
    const counter = `&counters[${2 * operation} + ${this.#variable()} % 2]`;
    const name = ['atomicAdd', 'atomicXor', 'atomicMax', 'atomicSub'][operation];
    return [`${name}(${counter}, ${this.#value(1)});`];
  }

  #warpFunction(mask) {
    const [x, y] = [this.#variable(), this.#value(1)];
    const call = this.#pick([
      `__shfl_sync(${mask}, ${x}, laneWithin(${mask}, ${y}))`,
      `__shfl_sync(${mask}, ${x}, __ffs(${mask}) - 1)`,
      `__shfl_xor_sync(${mask}, ${x}, threadIdx.x % 32 ^ laneWithin(${mask}, threadIdx.x ^ 5))`,
      `__ballot_sync(${mask}, ${this.#condition()})`,
      `__${this.#pick(['any', 'all', 'uni'])}_sync(${mask}, ${this.#condition()}) != 0`,
      `__match_any_sync(${mask}, ${y} % 5)`,
      `__reduce_${this.#pick(['add', 'min', 'max', 'and', 'or', 'xor'])}_sync(${mask}, ${y})`,
      `__reduce_min_sync(${mask}, int(${y}))`,
    ]);
    return [this.#absorb(call)];
  }

  #barrier() {
    if (this.#below(3) === 0) {
      const vote = this.#pick(['count(*)', 'and(*) != 0', 'or(*) != 0']);
      return [this.#absorb(`__syncthreads_${vote.replace('*', this.#condition())}`)];
    }
    return [
      this.#below(2)
        ? `board[threadIdx.x] = ${this.#value(1)};`
        : `atomicAdd(&board[${this.#variable()} % blockDim.x], ${this.#value(1)});`,
      '__syncthreads();',
      this.#absorb(`board[${this.#value(1)} % blockDim.x]`),
      '__syncthreads();',
    ];
  }

  #ifElse(condition, first, second, depth) {
    const otherwise = this.#below(2) ? ['} else {', ...this.#body(second, depth)] : [];
    return [`if (${condition}) {`, ...this.#body(first, depth), ...otherwise, '}'];
  }

  #branch({ loop, leave }, depth) {
    return this.#ifElse(this.#condition(), { loop, leave }, { loop, leave }, depth);
  }

  #maskedBranch({ mask }, depth) {
    const [taken, rest] = [this.#fresh('mask'), this.#fresh('mask')];
    return [
      `const unsigned ${taken} = __ballot_sync(${mask}, ${this.#condition()});`,
      `[[maybe_unused]] const unsigned ${rest} = ${mask} & ~${taken};`,
      ...this.#ifElse(`${taken} >> threadIdx.x % 32 & 1`, { mask: taken }, { mask: rest }, depth),
    ];
  }

  #loop({ leave }, depth) {
    const i = this.#fresh('i');
    const body = [`  ${this.#absorb(i)}`, ...this.#body({ loop: true, leave }, depth)];
    const count = `${this.#variable()} % ${2 + this.#below(5)}`;
    return this.#below(3)
      ? [`for (unsigned ${i} = ${count}; ${i} > 0; ${i}--) {`, ...body, '}']
      : [`unsigned ${i} = ${count};`, 'do {', ...body, `} while (${i}-- > 0);`];
  }

  // Lanes leave one by one, and those that remain keep working together.
  #maskedLoop({ mask }, depth) {
    const [i, inside] = [this.#fresh('i'), this.#fresh('mask')];
    return [
      `for (unsigned ${i} = ${this.#variable()} % 4, ${inside} = ${mask};; ${i}--) {`,
      `  ${inside} = __ballot_sync(${inside}, ${i} > 0);`,
      `  if (${i} == 0) break;`,
      ...this.#body({ mask: inside }, depth),
      '}',
    ];
  }

  #blockLoop(scope, depth) {
    const i = this.#fresh('i');
    const count = `in[blockIdx.x + ${this.#below(100)}] % 3 + 1`;
    return [
      `for (unsigned ${i} = ${count}; ${i} > 0; ${i}--) {`,
      ...this.#body(scope, depth, 3),
      '}',
    ];
  }

  #cases(key, count, scope, depth, fallsThrough) {
    const cases = Array.from({ length: count }, (_, i) => [
      `case ${i}: {`,
      ...this.#body(scope, this.#below(depth + 1), 1),
      fallsThrough && this.#below(4) === 0 ? '}' : '} break;',
    ]);
    return [`switch (${key}) {`, ...indent(cases.flat()), '}'];
  }

  #switch({ loop, leave }, depth) {
    const count = 3 + this.#below(6);
    return this.#cases(`${this.#value(1)} % ${count + 1}`, count, { loop, leave }, depth, true);
  }

  #maskedSwitch({ mask }, depth) {
    const [key, peers] = [this.#fresh('key'), this.#fresh('mask')];
    return [
      `const unsigned ${key} = ${this.#variable()} % 4;`,
      `[[maybe_unused]] const unsigned ${peers} = __match_any_sync(${mask}, ${key});`,
      ...this.#cases(key, 3, { mask: peers }, depth, false),
    ];
  }

  #function(name, needsMask, recursive) {
    const parameters =
      'const unsigned* in, unsigned* counters, unsigned mask, unsigned a, unsigned b';
    const scope = needsMask ? { mask: 'mask' } : { leave: `return ${DIGEST};` };
    const recursion = `  if (levels % 4) b = mix(b, ${name}(in, counters, mask, levels - 1, b));`;
    const lines = [
      `__device__ __noinline__ unsigned ${name}(${parameters}) {`,
      `  unsigned c = a + b, d = threadIdx.x${recursive ? ', levels = a' : ''};`,
      `  ${OWN}`,
      ...this.#body(scope, 1, 2),
      ...(recursive ? [recursion] : []),
      `  return ${DIGEST};`,
      '}',
    ];
    this.#callable.push({ name, needsMask });
    return lines;
  }

  // Some threads return here, and the rest go on to more barriers.
  #thinning() {
    return [
      `  mask = __ballot_sync(mask, ${this.#variable()} % 5 != 0);`,
      `  if (!(mask >> threadIdx.x % 32 & 1)) return finish();`,
    ];
  }

  kernel(name) {
    const [grid, block] = [1 + this.#below(3), this.#pick([7, 32, 33, 64, 75, 96, 128])];
    const functions = [
      ...this.#function(`${name}_plain`, false, false),
      ...this.#function(`${name}_recursive`, false, true),
      `__device__ decltype(&${name}_plain) ${name}_table[] = {${name}_plain, ${name}_recursive};`,
    ];
    this.#callable.push({ name: `${name}_table[a % 2]`, needsMask: false });
    functions.push(...this.#function(`${name}_together`, true, false));
    const together = { block: true, mask: 'mask' };
    return [
      ...functions,
      `// grid ${grid}, block ${block}, ${grid * block + COUNTERS} words`,
      `__global__ void ${name}(const unsigned* in, unsigned* out) {`,
      `  __shared__ unsigned board[${block}];`,
      `  [[maybe_unused]] unsigned* counters = out + ${grid * block};`,
      '  const unsigned t = globalThread();',
      '  unsigned a = in[t], b = in[t + 512], c = t, d = in[t / 32], mask = lanesOfWarp();',
      `  ${OWN}`,
      `  const auto finish = [&] { out[t] = ${DIGEST}; };`,
      '  board[threadIdx.x] = a;',
      '  __syncthreads();',
      ...this.#body(together, 2, 4),
      ...(this.#below(2) ? this.#thinning() : []),
      ...this.#body(together, 2, 2),
      ...this.#body({ leave: 'return finish();' }, 3, 2),
      '  finish();',
      '}',
      '',
    ].join('\n');
  }
}

export const randomKernel = (seed) => new Generator(seed).kernel(`seed${seed}`);

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(`#include "common.cuh"\n${randomKernel(Number(process.argv[2]))}`);
}
