import t from 'tap';
import * as wk from 'warpkit';
import { findKernel, pointeeAccepts } from '../../dist/lib/compiler/index.js';
import { coldCache, errorOf, ptxOnly } from './support.mjs';

const { array, bool, compile, f32, f64, float3, float4, i8, i32, ptr, struct, u8, u16, u64 } = wk;
const Vec = struct('Vec', { x: f32, y: f32 });
const vec = 'struct Vec { float x, y; };';

t.test(
  "a source's own structs are confirmed in one pass, nested and recursive ones too",
  async (t) => {
    const { passes } = coldCache(t);
    const Body = struct('Body', {
      at: Vec,
      path: array(array(Vec, 2), 3),
      next: ptr(() => Body),
      kind: u16,
      tag: array(u8, 3),
      sign: i8,
      id: u64,
      user: ptr(f32),
    });
    const Mixed = struct('Mixed', { a: float3, b: float4, c: bool, d: f64 });
    const module = await compile(
      `namespace phys {
       enum class Kind : unsigned short {};
       template <class T> struct Pair { T x, y; };
       template <class T> struct Body {
         Pair<T> at; const Pair<T> path[3][2]; const Body* __restrict__ next; Kind kind;
         char tag[3]; char sign; volatile size_t id; void* user;
       };
     }
     namespace { typedef struct { float3 a; float4 b; bool c; double d; } Mixed; }
     __global__ void k(phys::Body<float>* bodies, phys::Pair<float> at, Mixed m, phys::Body<double>* wide) {}`,
      { ...ptxOnly, verify: [{ type: 'phys::Body<float>', layout: Body }, Mixed] },
    );
    const [bodies, at, mixed, wide] = findKernel(module, 'k').params;
    t.equal(bodies.pointee, Body);
    t.equal(at.layout, Vec);
    t.equal(mixed.layout, Mixed);
    t.notOk(pointeeAccepts(wide, Body));
    t.equal(passes(), 1);
  },
);

t.test('members whose types have no name are confirmed too', async (t) => {
  const source =
    'struct S { struct { float x, y; } corners[2]; enum : unsigned short { a } kind; };';
  const verify = [struct('S', { corners: array(Vec, 2), kind: u16 })];
  await t.resolves(compile(source, { ...ptxOnly, verify }));
});

t.test('a difference names the struct, the field and both sides', async (t) => {
  const S = (fields, options) => struct('S', fields, options);
  const cases = [
    ['struct S { double x; };', S({ x: f32 }), /S\.x is f32 .* but double in the source/],
    ['struct S { unsigned x; };', S({ x: i32 }), /S\.x is i32 .* but unsigned int/],
    ['enum E : short {}; struct S { E x; };', S({ x: u16 }), /but E \(an enum of short\)/],
    ['struct S { float y, x; };', S({ x: f32, y: f32 }), /S\.x is at offset 0 .* but at 4/],
    ['struct S { float x, y; };', S({ x: f32 }), /size is 4 in the layout, but 8/],
    ['struct alignas(8) S { float x, y; };', S({ x: f32, y: f32 }), /alignment is 4 .* but 8/],
    ['struct S { float x[3]; };', S({ x: array(f32, 4) }), /array\(f32, 4\) .* but float\[3\]/],
    ['struct S { float z; };', S({ x: f32 }), /S\.x .* no member "x"/],
    ['struct S { int x : 3; };', S({ x: i32 }), /S\.x .* bit field/],
    ['struct S { int* p; };', S({ p: ptr(f32) }), /S\.p is ptr\(f32\) .* but int\*/],
    ['struct S { double v; };', S({ v: Vec }), /S\.v is Vec .* but double/],
    [
      'struct V { float x; int y; }; struct S { V* v; };',
      S({ v: ptr(Vec) }),
      /Vec\.y is f32 .* but int/,
    ],
    [
      `${vec} struct W { float x; int y; }; struct S { Vec a; W b; };`,
      S({ a: Vec, b: Vec }),
      /Vec does not match the source's W/,
    ],
    [
      'struct S { struct { float x, y; } a; struct { float x; int y; } b; };',
      S({ a: Vec, b: Vec }),
      /Vec\.y is f32 .* but int/,
    ],
    ['', S({ x: f32 }), /verify names S, which kernel.cu does not define/],
  ];
  for (const [source, layout, message] of cases) {
    const error = await errorOf(compile(source, { ...ptxOnly, verify: [layout] }));
    t.match(error, { code: 'LAYOUT', message }, source);
  }
});

t.test('a struct of types cannot be declared again', async (t) => {
  const error = await errorOf(compile(vec, { ...ptxOnly, types: [Vec] }));
  t.match(error, { code: 'COMPILE', message: /goes in verify/, diagnostics: [{ line: 1 }] });
});

t.test('macros with short names do not reach the generated C++', async (t) => {
  const Tiles = wk.shared('Tiles', { a: array(Vec, 4) });
  const source = 'static_assert(N == 3 && sizeof(T) == 8 && ON && !OFF && TWICE(2) == 4, "");';
  const defines = { N: 3, T: 'double', ON: true, OFF: false, 'TWICE(v)': '(v * 2)' };
  await t.resolves(compile(source, { ...ptxOnly, types: [Tiles], defines }));
});

t.test('two different structs cannot share a name', async (t) => {
  const types = [Vec, struct('Vec', { x: f64 })];
  t.match(await errorOf(compile('', { types })), { code: 'LAYOUT', message: /Vec/ });
});
