// Every instruction form that the suite runs, by family.
//
// A pattern stands for all the ways to choose from its `(x|y)` groups. Its signature, such as
// `f32 <- f32 f32`, gives the kind of value in `%d` and in `%a %b %c %e` (see operands.mjs). A
// pattern with no operands takes them in that order. `%t` is a scratch register of the
// result's size, `%l` and `%h` are of 16 bits, and `%p` is a predicate. `/` stands for PTX's `|`.

import { approximately, eitherNaN } from './tolerance.mjs';

function expand(pattern) {
  const group = /\(([^()]*)\)/.exec(pattern);
  if (!group) return [pattern];
  const choices = group[1].split('|').map((choice) => pattern.replace(group[0], () => choice));
  return [...new Set(choices.flatMap(expand))];
}

/** `accepts(sources, got, recorded)` allows results other than the recorded bits. */
function forms(pattern, signature, accepts) {
  const [result, , ...sources] = signature.split(' ');
  const usual = ['%d', '%a', '%b', '%c', '%e'].slice(0, sources.length + 1).join(', ');
  return expand(pattern).map((text) => ({
    text: text.includes(' ') ? text.replace('/', '|') : `${text} ${usual}`,
    result,
    sources,
    accepts,
  }));
}

const each = (values, make) => values.flatMap((value) => make(value).flat());
const ROUND = '(.rn|.rz|.rm|.rp)';
const TO_INTEGER = '(.rni|.rzi|.rmi|.rpi)';
const ORDERS = '(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan)';
const INTEGERS = ['u8', 's8', 'u16', 's16', 'u32', 's32', 'u64', 's64'];
const HALVES = ['f16', 'f16x2'];
const BFLOATS = ['bf16', 'bf16x2'];
const widthOf = (type) => Number(type.slice(1));
const kindOf = (type) => `i${Math.max(16, widthOf(type))}`;

const integer = [
  each([16, 32, 64], (n) => [
    forms(`(add|sub|mul.lo|mul.hi|div|rem|min|max).(u|s)${n}`, `i${n} <- i${n} i${n}`),
    forms(`(mad.lo|mad.hi|sad).(u|s)${n}`, `i${n} <- i${n} i${n} i${n}`),
    forms(`(abs|neg).s${n}`, `i${n} <- i${n}`),
  ]),
  each([16, 32], (n) => [
    forms(`mul.wide.(u|s)${n}`, `i${2 * n} <- i${n} i${n}`),
    forms(`mad.wide.(u|s)${n}`, `i${2 * n} <- i${n} i${n} i${2 * n}`),
  ]),
  forms('(add.sat|sub.sat|min.relu|max.relu).s32', 'i32 <- i32 i32'),
  forms('mul24.(lo|hi).(u|s)32', 'i32 <- i32 i32'),
  forms('(mad24.(lo|hi).u32|mad24.(lo|hi|hi.sat).s32|mad.hi.sat.s32)', 'i32 <- i32 i32 i32'),
];

// The first instruction sets the carry from %c. The last form of each pair gives the carry out.
const carry = each([32, 64], (n) => {
  const three = `i${n} <- i${n} i${n} i${n}`;
  const carryOut = `addc.u${n} %d, 0, 0`;
  const borrowOut = `subc.u${n} %d, 0, 0`;
  const carryIn = `add.cc.u${n} %t, %c, %c`;
  const borrowIn = `sub.cc.u${n} %t, %c, %a`;
  return [
    forms(`(add|sub).cc.(u|s)${n}`, `i${n} <- i${n} i${n}`),
    forms(`add.cc.(u|s)${n} %t, %a, %b; ${carryOut}`, `i${n} <- i${n} i${n}`),
    forms(`sub.cc.(u|s)${n} %t, %a, %b; ${borrowOut}`, `i${n} <- i${n} i${n}`),
    forms(`mad.(lo|hi).cc.(u|s)${n}`, three),
    forms(`mad.(lo|hi).cc.(u|s)${n} %t, %a, %b, %c; ${carryOut}`, three),
    forms(`${carryIn}; addc(|.cc).(u|s)${n} %d, %a, %b`, three),
    forms(`${carryIn}; addc(|.cc).(u|s)${n} %t, %a, %b; ${carryOut}`, three),
    forms(`${borrowIn}; subc(|.cc).(u|s)${n} %d, %a, %b`, three),
    forms(`${borrowIn}; subc(|.cc).(u|s)${n} %t, %a, %b; ${borrowOut}`, three),
    forms(`${carryIn}; madc.(lo|hi)(|.cc).(u|s)${n} %d, %a, %b, %c`, three),
    forms(`${carryIn}; madc.(lo|hi).cc.(u|s)${n} %t, %a, %b, %c; ${carryOut}`, three),
    forms(`add.cc.u${n} %t, %a, %b; ${borrowOut}`, `i${n} <- i${n} i${n}`),
    forms(`sub.cc.u${n} %t, %a, %b; ${carryOut}`, `i${n} <- i${n} i${n}`),
  ];
});

const bits = [
  each([16, 32, 64], (n) => [
    forms(`(and|or|xor).b${n}`, `i${n} <- i${n} i${n}`),
    forms(`(not|cnot|mov).b${n}`, `i${n} <- i${n}`),
    forms(`(shl.b|shr.b|shr.u|shr.s)${n}`, `i${n} <- i${n} count`),
  ]),
  each([32, 64], (n) => [
    forms(`(popc.b|clz.b|bfind(|.shiftamt).u|bfind(|.shiftamt).s)${n}`, `i32 <- i${n}`),
    forms(`brev.b${n}`, `i${n} <- i${n}`),
    forms(`bfe.(u|s)${n}`, `i${n} <- i${n} byte byte`),
    forms(`bfi.b${n}`, `i${n} <- i${n} i${n} byte byte`),
    forms(`bfe.(u|s)${n}`, `i${n} <- i${n} count count`),
    forms(`bfi.b${n}`, `i${n} <- i${n} i${n} count count`),
  ]),
  forms('(and|or|xor).pred', 'pred <- pred pred'),
  forms('(not|mov).pred', 'pred <- pred'),
  forms('lop3.b32 %d, %a, %b, %c, (0|0x1e|0x80|0x96|0xca|0xe8|0xff)', 'i32 <- i32 i32 i32'),
  forms('lop3.(and|or).b32 _/%d, %a, %b, %c, (0x80|0x28), %e', 'pred <- i32 i32 i32 pred'),
  forms('shf.(l|r).(clamp|wrap).b32', 'i32 <- i32 i32 count'),
  forms('prmt.b32(|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16)', 'i32 <- i32 i32 i32'),
  forms('fns.b32', 'i32 <- i32 lane offset'),
  forms('bmsk.(clamp|wrap).b32', 'i32 <- count count'),
  forms('szext.(clamp|wrap).(u|s)32', 'i32 <- i32 count'),
  forms('mov.b32 %d, {%a, %b}', 'i32 <- i16 i16'),
  forms('mov.b64 %d, {%a, %b}', 'i64 <- i32 i32'),
  forms('mov.b64 %d, {%a, %b, %c, %e}', 'i64 <- i16 i16 i16 i16'),
  forms('mov.b32 ({%d, %t}|{%t, %d}|{_, %d}), %a', 'i16 <- i32'),
  forms('mov.b64 ({%d, %t}|{%t, %d}), %a', 'i32 <- i64'),
  forms('mov.b64 ({%l, %h, %d, %t}|{%l, %h, %t, %d}), %a', 'i16 <- i64'),
];

const SIGNS = '(u32.u32.u32|s32.s32.s32|u32.s32.u32|s32.u32.s32)';
const VIDEO = '(vadd|vsub|vabsdiff|vmin|vmax)';
const RELATION = '(eq|ne|lt|le|gt|ge)';
const PACKED = 'bytes <- bytes bytes bytes';

const packed = [
  forms('(add|min|max).(u|s)16x2', 'bytes <- bytes bytes'),
  forms('(min|max).relu.s16x2', 'bytes <- bytes bytes'),
  forms('(dp4a|dp2a.lo|dp2a.hi).(u|s)32.(u|s)32', PACKED),
  each(['2', '4'], (n) => [
    forms(`(vadd|vsub|vavrg|vabsdiff|vmin|vmax)${n}.${SIGNS}(|.sat|.add)`, PACKED),
    forms(`vset${n}.(u32.u32|s32.s32|s32.u32).${RELATION}(|.add)`, PACKED),
  ]),
  forms('vsub2.s32.s32.u32(|.sat|.add) %d(.h0|.h1|.h10), %a.h21, %b(.h00|.h13), %c', PACKED),
  forms('vsub4.s32.s32.u32(|.sat|.add) %d(.b0|.b31|.b210), %a.b7250, %b(|.b0146), %c', PACKED),
  forms('vset4.u32.u32.lt(|.add) %d.b20, %a.b0123, %b, %c', PACKED),
];

const SHIFT = '(vshl|vshr).(u|s)32.(u|s)32.u32(|.sat)';

const video = [
  forms(`${VIDEO}.${SIGNS}(|.sat) %d, (%a, %b|%a.b1, %b.h1)`, 'bytes <- bytes bytes'),
  forms(`${VIDEO}.${SIGNS}(|.sat).(add|min|max)`, PACKED),
  forms(`${VIDEO}.${SIGNS}(|.sat) %d(.b3|.h0|.h1), %a.h0, %b.b3, %c`, PACKED),
  forms(`vsub.s32.s32.s32(|.sat) %d(.b0|.b1|.b2), %a, %b.b2, %c`, PACKED),
  forms(`${SHIFT}.(clamp|wrap)`, 'bytes <- bytes count'),
  forms(`${SHIFT}.clamp.(add|min)`, 'bytes <- bytes count bytes'),
  forms(`${SHIFT}.wrap %d.b1, %a.h1, %b.b0, %c`, 'bytes <- bytes count bytes'),
  forms(`vset.(u32.u32|s32.s32|s32.u32).${RELATION}`, 'bytes <- bytes bytes'),
  forms('vset.(u|s)32.(u|s)32.lt(.add|.min|.max)', PACKED),
  forms('vset.u32.u32.ge %d(.b1|.h1), %a.b0, %b.b2, %c', PACKED),
  forms(`vmad.${SIGNS}(|.po)(|.sat)(|.shr7|.shr15) %d, %a.h0, %b.h1, %c`, PACKED),
  forms(`vmad.${SIGNS}(|.sat)(|.shr15)`, PACKED),
  forms(`vmad.${SIGNS}(|.sat.shr7) %d, (-%a, %b.b1, %c|%a.h0, %b, -%c|-%a, -%b, %c)`, PACKED),
];

const single = [
  forms(`(add|sub|mul)(|${ROUND})(|.ftz)(|.sat).f32`, 'f32 <- f32 f32'),
  forms(`fma${ROUND}(|.ftz)(|.sat).f32`, 'f32 <- f32 f32 f32'),
  forms('mad(.rn|.rz.ftz.sat).f32', 'f32 <- f32 f32 f32'),
  forms(`div${ROUND}(|.ftz).f32`, 'f32 <- f32 f32'),
  forms(`(rcp|sqrt)${ROUND}(|.ftz).f32`, 'f32 <- f32'),
  forms('(abs|neg)(|.ftz).f32', 'f32 <- f32'),
  forms('(min|max)(|.ftz)(|.NaN)(|.xorsign.abs).f32', 'f32 <- f32 f32'),
  forms('copysign.f32', 'f32 <- f32 f32'),
];

const double = [
  forms(`((add|sub|mul)(|${ROUND})|div${ROUND}|min|max).f64`, 'f64 <- f64 f64', eitherNaN),
  forms(`(fma${ROUND}|mad.rn).f64`, 'f64 <- f64 f64 f64', eitherNaN),
  forms(`(rcp${ROUND}(|.ftz)|sqrt${ROUND}|abs|neg).f64`, 'f64 <- f64'),
  forms('copysign.f64', 'f64 <- f64 f64'),
];

const half = [
  each(HALVES, (t) => [
    forms(`(add|sub|mul)(|.rn)(|.ftz)(|.sat).${t}`, `${t} <- ${t} ${t}`),
    forms(`fma.rn(|.ftz)(|.sat|.relu).${t}`, `${t} <- ${t} ${t} ${t}`),
    forms(`(abs|neg)(|.ftz).${t}`, `${t} <- ${t}`),
    forms(`(min|max)(|.ftz)(|.NaN)(|.xorsign.abs).${t}`, `${t} <- ${t} ${t}`),
  ]),
  each(BFLOATS, (t) => [
    forms(`(add|sub|mul)(|.rn).${t}`, `${t} <- ${t} ${t}`),
    forms(`fma.rn(|.relu).${t}`, `${t} <- ${t} ${t} ${t}`),
    forms(`(abs|neg).${t}`, `${t} <- ${t}`),
    forms(`(min|max)(|.NaN)(|.xorsign.abs).${t}`, `${t} <- ${t} ${t}`),
  ]),
];

// The bounds are the PTX manual's, with half a unit more for the emulator's own rounding.
const near = (pattern, type, bound, sources = type) =>
  forms(pattern, `${type} <- ${sources}`, approximately(type, bound));

const approximate = [
  near('rcp.approx(|.ftz).f32', 'f32', { ulps: 1 }),
  near('(sqrt|rsqrt|ex2).approx(|.ftz).f32', 'f32', { ulps: 2 }),
  near('div.(approx|full)(|.ftz).f32', 'f32', { ulps: 2 }, 'f32 f32'),
  near('lg2.approx(|.ftz).f32', 'f32', { absolute: 2 ** -22, relative: 2 ** -22, ulps: 1 }),
  near('(sin|cos).approx(|.ftz).f32', 'f32', { absolute: 2 ** -20.5 }, 'angle'),
  near('tanh.approx.f32', 'f32', { relative: 2 ** -11 }),
  near('(rcp|rsqrt).approx.ftz.f64', 'f64', { relative: 2 ** -19 }),
  near('rsqrt.approx.f64', 'f64', { ulps: 2 }),
  each(HALVES, (t) => [near(`(ex2|tanh).approx.${t}`, t, { ulps: 1 })]),
  each(BFLOATS, (t) => [near(`(ex2.approx.ftz|tanh.approx).${t}`, t, { ulps: 1 })]),
];

const compare = [
  each([16, 32, 64], (n) => [
    forms(`setp.(${RELATION}.(u|s)|(lo|ls|hi|hs).u|(eq|ne).b)${n}`, `pred <- i${n} i${n}`),
    forms(`set.(lt|eq).(u32|s32|f32).(u|s)${n}`, `i32 <- i${n} i${n}`),
    forms(`selp.(b|u|s)${n}`, `i${n} <- i${n} i${n} pred`),
    forms(`slct.b${n}.s32`, `i${n} <- i${n} i${n} i32`),
    forms(`slct(|.ftz).b${n}.f32`, `i${n} <- i${n} i${n} f32`),
  ]),
  each(['f16', 'bf16', 'f32', 'f64'], (t) => [
    forms(`setp.${ORDERS}.${t}`, `pred <- ${t} ${t}`),
    forms(`setp.ltu.(and|or|xor).${t} %d, %a, %b, (%c|!%c)`, `pred <- ${t} ${t} pred`),
    forms(`set.(le|neu).(u32|s32).${t}`, `i32 <- ${t} ${t}`),
  ]),
  each(['f16', 'f32'], (t) => [forms(`setp.${ORDERS}.ftz.${t}`, `pred <- ${t} ${t}`)]),
  each(['f32', 'f64'], (t) => [
    forms(`testp.(finite|infinite|number|notanumber|normal|subnormal).${t}`, `pred <- ${t}`),
    forms(`set.(gt|equ).f32.${t}`, `i32 <- ${t} ${t}`),
    forms(`set.(gt|equ).(f16|bf16).${t}`, `i16 <- ${t} ${t}`),
    forms(`selp.${t}`, `${t} <- ${t} ${t} pred`),
  ]),
  each(['f16x2', 'bf16x2'], (t) => [
    forms(`setp.${ORDERS}.${t} (%d/%p|%p/%d), %a, %b`, `pred <- ${t} ${t}`),
    forms(`setp.ge.(and|or|xor).${t} %p/%d, %a, %b, %c`, `pred <- ${t} ${t} pred`),
    forms(`set.${ORDERS}.(${t}|u32).${t}`, `i32 <- ${t} ${t}`),
    forms(`set.lt.xor.(${t}|s32).${t}`, `i32 <- ${t} ${t} pred`),
  ]),
  forms('set.(eq|lt)(|.ftz).(f16|u16|s16).f16', 'i16 <- f16 f16'),
  forms('set.(eq|lt).(bf16|u16).bf16', 'i16 <- bf16 bf16'),
  forms('set.(eq|lt).ftz.u32.f32', 'i32 <- f32 f32'),
  forms('set.lt.ftz.f16.f32', 'i16 <- f32 f32'),
  forms('set.lt.(f16|bf16).s32', 'i16 <- i32 i32'),
  forms('setp.lt.ftz.f16x2 (%d/%p|%p/%d), %a, %b', 'pred <- f16x2 f16x2'),
  forms('set.(eq|lt).ftz.f16x2.f16x2', 'i32 <- f16x2 f16x2'),
  forms('set.lt.(and|or|xor).(u32|f32).s32 %d, %a, %b, (%c|!%c)', 'i32 <- i32 i32 pred'),
  forms('setp.lt.s32 %p/%d, %a, %b', 'pred <- i32 i32'),
  forms('setp.lt.(and|or|xor).s32 (%d/%p|%p/%d), %a, %b, (%c|!%c)', 'pred <- i32 i32 pred'),
];

/** ptxas takes `.sat` between integers only where a value could be out of range. */
function canOverflow(to, from) {
  if (to[0] === from[0]) return widthOf(to) < widthOf(from);
  return to[0] === 'u' || widthOf(to) <= widthOf(from);
}

const convertInteger = each(INTEGERS, (i) => [
  each(INTEGERS, (to) => [
    forms(`cvt${canOverflow(to, i) ? '(|.sat)' : ''}.${to}.${i}`, `${kindOf(to)} <- ${kindOf(i)}`),
  ]),
  // A register may be wider than the type.
  widthOf(i) < 64 ? forms(`cvt.(${i}.s64|s64.${i})`, 'i64 <- i64') : [],
  widthOf(i) < 32 ? forms(`cvt.(${i}.u32|u32.${i})`, 'i32 <- i32') : [],
  widthOf(i) < 32 ? forms(`cvt.rzi.${i}.f32`, 'i32 <- f32') : [],
  each(['f16', 'f32', 'f64', ...(widthOf(i) > 8 ? ['bf16'] : [])], (f) => [
    forms(`cvt${ROUND}.${f}.${i}`, `${f} <- ${kindOf(i)}`),
    forms(`cvt${TO_INTEGER}.${i}.${f}`, `${kindOf(i)} <- ${f}`),
  ]),
  each(['f16', 'f32', 'f64'], (f) => [forms(`cvt.rn.sat.${f}.${i}`, `${f} <- ${kindOf(i)}`)]),
  forms(`cvt(.rmi|.rpi).ftz(|.sat).${i}.f32`, `${kindOf(i)} <- f32`),
]);

const convertFloat = [
  forms(`cvt(|${TO_INTEGER})(|.ftz)(|.sat).f32.f32`, 'f32 <- f32'),
  forms(`cvt(|${TO_INTEGER})(|.sat).f64.f64`, 'f64 <- f64'),
  forms(`cvt(|${TO_INTEGER})(|.sat).f16.f16`, 'f16 <- f16'),
  forms(`cvt(|${TO_INTEGER}).bf16.bf16`, 'bf16 <- bf16'),
  forms(`cvt${ROUND}(|.ftz)(|.sat).f32.f64`, 'f32 <- f64'),
  forms(`cvt${ROUND}(|.ftz)(|.sat).f16.f32`, 'f16 <- f32'),
  forms(`cvt${ROUND}(|.sat).f16.f64`, 'f16 <- f64'),
  forms(`cvt${ROUND}(|.ftz).bf16.f32`, 'bf16 <- f32'),
  forms(`cvt${ROUND}.bf16.f64`, 'bf16 <- f64'),
  forms(`cvt(|${ROUND}).bf16.f16`, 'bf16 <- f16'),
  forms(`cvt(|${ROUND}).f16.bf16`, 'f16 <- bf16'),
  forms('cvt(|.ftz)(|.sat).f64.f32', 'f64 <- f32'),
  forms('cvt(|.ftz)(|.sat).f32.f16', 'f32 <- f16'),
  forms('cvt(|.sat).f64.f16', 'f64 <- f16'),
  forms('cvt(|.ftz).f32.bf16', 'f32 <- bf16'),
  forms('cvt.f64.bf16', 'f64 <- bf16'),
  each(['f16', 'bf16'], (t) => [
    forms(`cvt(.rn|.rz)(.relu|.satfinite|.relu.satfinite).${t}.f32`, `${t} <- f32`),
    forms(`cvt(.rn|.rz)(|.relu)(|.satfinite).${t}x2.f32`, `${t}x2 <- f32 f32`),
  ]),
  forms('cvt(.rna(|.satfinite)|(.rn|.rz)(|.relu)).tf32.f32', 'f32 <- f32'),
  forms('cvt.rn.satfinite(|.relu).(e4m3|e5m2)x2.f32', 'i16 <- f32 f32'),
  forms('cvt.rn.satfinite(|.relu).(e4m3|e5m2)x2.f16x2', 'i16 <- f16x2'),
  forms('cvt.rn(|.relu).f16x2.(e4m3|e5m2)x2', 'f16x2 <- i16'),
  forms('cvt.pack.sat.(u|s)16.s32', 'i32 <- i32 i32'),
  forms('cvt.pack.sat.(u|s)(2|4|8).s32.b32', 'i32 <- i32 i32 i32'),
];

// Literals, guards, and destinations that are also sources.
const operands = [
  forms('(add|min).s32 %d, %a, (-1|0x80000000|017|0b101|7U)', 'i32 <- i32'),
  forms('(add|mul.lo|max).s64 %d, %a, (-3|0x123456789)', 'i64 <- i64'),
  forms('(min|shr).s16 %d, %a, 3', 'i16 <- i16'),
  forms('mul.wide.s32 %d, %a, -12', 'i64 <- i32'),
  forms('mul.f32 %d, %a, (0fBFC00000|0d3FB999999999999A|0.1|-2.5e3)', 'f32 <- f32'),
  forms('mul.f64 %d, %a, (0dBFB999999999999A|0.1)', 'f64 <- f64'),
  forms('setp.lt.f32 %d, %a, 0.5', 'pred <- f32'),
  forms('selp.f32 %d, 1.5, 0f7FC00001, %a', 'f32 <- pred'),
  each([16, 32, 64], (n) => [
    forms(`mov.b${n} %d, %a; (@%c|@!%c) sub.s${n} %d, %b, %d`, `i${n} <- i${n} i${n} pred`),
    forms(`mov.b${n} %d, %b; @%c div.u${n} %d, %a, %d`, `i${n} <- i${n} i${n} pred`),
    forms(`mov.pred %d, %c; @%d setp.ge.s${n} %d, %a, %b`, `pred <- i${n} i${n} pred`),
  ]),
  forms('mov.b32 %d, %a; add.cc.u32 %d, %d, %b; addc.u32 %d, %d, %d', 'i32 <- i32 i32'),
  forms('mov.b32 %d, %a; @%c add.rm.f32 %d, %d, %b; mul.rn.f32 %d, %d, %b', 'f32 <- f32 f32 pred'),
  forms('mov.pred %p, %c; setp.lt.xor.s32 %p/%d, %a, %b, %p', 'pred <- i32 i32 pred'),
];

/** Each thread has a cell of its own, in global memory at `%g` and in shared memory at `%s`. */
function atomic(operation, kind, size, accepts, sources = '%b') {
  const signature = `${kind} <- ${kind} ${kind}${sources === '%b' ? '' : ` ${kind}`}`;
  return each(['global %g', 'shared %s'], (cell) => {
    const [space, at] = cell.split(' ');
    const store = `st.${space}.b${size} [${at}], %a`;
    const load = `ld.volatile.${space}.b${size} %d, [${at}]`;
    const update = `atom.${space}.${operation} %t, [${at}], ${sources}`;
    return [forms(`${store}; ${update}; ${load}`, signature, accepts)];
  });
}

const atomics = [
  atomic('((add|min|max).(u|s)32|(inc|dec).u32|(and|or|xor|exch).b32)', 'i32', 32),
  atomic('(add.u64|(min|max).(u|s)64|(and|or|xor|exch).b64)', 'i64', 64),
  each([16, 32, 64], (n) => [atomic(`cas.b${n}`, `i${n}`, n, undefined, '%b, %c')]),
  atomic('add.f32', 'f32', 32),
  forms(
    'st.global.b32 [%g], %a; red.global.add.f32 [%g], %b; ld.volatile.global.b32 %d, [%g]',
    'f32 <- f32 f32',
  ),
  each(['f16', 'bf16'], (t) => [
    forms(
      `st.global.v2.b16 [%g], {%b, %a}; red.global.(add|min|max).noftz.v2.${t} [%g], {%a, %b}; ld.volatile.global.b32 %d, [%g]`,
      `i32 <- ${t} ${t}`,
    ),
  ]),
  atomic('add.f64', 'f64', 64, eitherNaN),
  each(['f16', 'bf16'], (t) => [
    atomic(`add.noftz.${t}`, t, 16),
    atomic(`add.noftz.${t}x2`, `${t}x2`, 32),
  ]),
];

const families = {
  integer,
  carry,
  bits,
  packed,
  video,
  single,
  double,
  half,
  approximate,
  compare,
  'convert-integer': convertInteger,
  'convert-float': convertFloat,
  operands,
  atomics,
};

/** Family name -> forms. */
export const FAMILIES = new Map(
  Object.entries(families).map(([name, list]) => [name, list.flat()]),
);
