import t from 'tap';
import * as wk from 'warpkit';
import {
  applySignature,
  findKernel,
  findSymbol,
  pointeeAccepts,
  signatureText,
} from '../../dist/lib/compiler/index.js';
import { coldCache, errorOf, ptxOnly } from './support.mjs';

const { array, compile, f32, f64, i8, i16, i32, i64, ptr, shared, struct, u8, u32, u64 } = wk;
const Vec3 = struct('Vec3', { x: f32, y: f32, z: f32 });
const Ray = struct('Ray', { origin: Vec3, direction: Vec3, bounces: i32 });
const Scratch = shared('Scratch', { stack: array(Ray, 2000), top: u32 });

const module = await compile(
  `
  typedef unsigned short count_t;
  enum Plain { a, b = -1 };
  enum class Small : unsigned char { c };
  struct Own { int a; };
  __device__ float table[4][2];
  namespace phys { __constant__ Vec3 gravity; __device__ Small mode, other; }

  extern "C" __global__ void scalars(char c, long l, size_t n, count_t k, Plain p, Small s,
                                     bool b, float f, double d) {}
  __global__ void pointers(const float* __restrict__ in, float* out, int** rows, void* any,
                           const Ray* rays, Own* own, char* text, float (*quads)[4], Small* modes) {}
  __global__ void __launch_bounds__(64) values(char c, float4 v, Ray ray, Own own, int = 3) {}
  __global__ void layout(unsigned* out, Scratch s) { s.top() = threadIdx.x; __syncthreads(); *out = s.top(); }
  __device__ __noinline__ int peek(int i) { extern __shared__ int raw[]; return raw[i]; }
  __global__ void carved(int* out) { *out = peek(*out); }
  template <class T, int N> __global__ void sum(const T* in, T* out) { *out = *in * N; }
  template <class... T> __global__ void any(T... values) {}
  namespace phys { namespace {
    static __global__ void step(Vec3* at) {}
  } extern "C" __global__ void flat(Small s) {} }
  __global__ void twice(int a) {}
  __global__ void twice(Small b) {}
  // __global__ void commented() {}
  #if 0
  __global__ void disabled(int x) {}
  #else
  extern "C" __global__ void enabled(const Plain* p) {}
  #endif
  #define KERNEL(name) extern "C" __global__ void name(Small s, const double* d) {}
  KERNEL(generated)
  `,
  {
    ...ptxOnly,
    types: [Ray, Scratch],
    kernels: ['sum<float, 256>', 'sum<unsigned,4>', 'any<Small, float*>'],
  },
);
const kernel = (name) => findKernel(module, name);
const param = (name, paramName) => kernel(name).params.find((it) => it.name === paramName);
const layoutsOf = (name) => kernel(name).params.map((it) => (it.layout ?? it.pointee)?.name);

t.test('scalars are encoded as the compiler sees them', async (t) => {
  t.same(layoutsOf('scalars'), ['i8', 'i64', 'u64', 'u16', 'i32', 'u8', 'bool', 'f32', 'f64']);
  t.same(
    kernel('scalars').params.map((it) => it.offset),
    [0, 8, 16, 24, 28, 32, 33, 36, 40],
  );
  t.equal(kernel('scalars').parameterBytes, 48);
  t.equal(kernel('scalars').entry, 'scalars');
});

t.test('a pointer takes only buffers of its own type', async (t) => {
  const twin = struct('Ray', { origin: Vec3, direction: Vec3, bounces: i32 });
  const cases = {
    in: [[f32], [f64, i32, array(f32, 1)]],
    rows: [[ptr(i32)], [i32, u64, ptr(u32)]],
    any: [[f32, Ray, ptr(u8)], []],
    rays: [
      [Ray, twin],
      [Vec3, f32, struct('Ray', { origin: Vec3 })],
    ],
    own: [[], [struct('Own', { a: i32 }), i32]],
    text: [
      [i8, u8],
      [wk.bool, i16],
    ],
    quads: [[array(f32, 4)], [f32, array(f32, 3), wk.float4]],
    modes: [[u8], [i8, i32]],
  };
  for (const [name, [good, bad]] of Object.entries(cases)) {
    const accepted = [...good, ...bad].filter((it) => pointeeAccepts(param('pointers', name), it));
    t.same(accepted.map(String), good.map(String), name);
  }
  t.same([param('pointers', 'in').readonly, param('pointers', 'out').readonly], [true, false]);
});

t.test('a struct by value has a layout only once it is confirmed', async (t) => {
  t.same(layoutsOf('values'), ['i8', 'float4', 'Ray', undefined, 'i32']);
  t.same(
    kernel('values').params.map((it) => it.offset),
    [0, 16, 32, 60, 64],
  );
  t.equal(signatureText(kernel('values')), 'values(char c, float4 v, Ray ray, Own own, int)');
});

t.test("a layout's memory is told from a kernel's own extern __shared__", async (t) => {
  t.equal(param('layout', 's').layout, Scratch);
  const users = module.kernels.filter((it) => it.usesExternShared);
  t.same(
    users.map((it) => it.name),
    ['carved'],
  );
});

t.test('templates, namespaces, overloads, macros and #if are all reflected', async (t) => {
  t.same(layoutsOf('sum< float,256 >'), ['f32', 'f32']);
  t.same(layoutsOf('sum<unsigned int, 4>'), ['u32', 'u32']);
  t.same(layoutsOf('any<Small, float*>'), ['u8', 'f32']);
  t.same(layoutsOf('phys::step'), ['Vec3']);
  t.equal(kernel('phys::flat'), kernel('flat'));
  t.same(layoutsOf('flat'), ['u8']);
  t.same([layoutsOf('twice(int)'), layoutsOf('twice(Small)')], [['i32'], ['u8']]);
  t.equal(signatureText(kernel('enabled')), 'enabled(const Plain* p)');
  t.same(layoutsOf('generated'), ['u8', 'f64']);
  t.same(module.warnings, []);
  t.notMatch(module.ptx, /__wk/, 'asking leaves nothing in the binary');
});

t.test('a kernel that is not there is refused with the names that are', async (t) => {
  const refusals = {
    disabled: /no kernel disabled\. It has .*scalars/,
    twice: /2 kernels named twice.*twice\(int\)/,
    'sum<double, 1>': /kernels: \['sum<double, 1>'\]/,
    sum: /kernels: \['sum<…>'\]/,
  };
  for (const [name, message] of Object.entries(refusals)) {
    t.match(await errorOf(() => kernel(name)), { code: 'ARGUMENT', message });
  }
});

t.test('a declared signature is held against the compiled one', async (t) => {
  t.same(
    applySignature(kernel('layout'), [ptr(u32)]).params.map((it) => it.kind),
    ['pointer', 'shared'],
  );
  t.equal(applySignature(kernel('layout'), [ptr(u32), Scratch]).params[1].layout, Scratch);
  const wrong = [
    ['carved', [], /has 0 parameters, where the kernel takes 1/],
    ['carved', [ptr(u32)], /ptr\(u32\) for parameter out, which is int\*/],
    ['carved', [i64], /i64 for parameter out/],
    ['twice(int)', [f32], /f32 for parameter 1, which is int/],
    ['values', [i8, wk.float4, Ray, struct('Own', { a: i32 }), i32], /types or verify/],
  ];
  for (const [name, layouts, message] of wrong) {
    t.match(await errorOf(() => applySignature(kernel(name), layouts)), {
      code: 'ARGUMENT',
      message,
    });
  }
});

t.test('variables are found by their C++ names, and keep their types', async (t) => {
  t.match(findSymbol(module, 'table', f32), { symbol: 'table', size: 32 });
  t.ok(findSymbol(module, 'table', array(f32, 2)));
  t.match(findSymbol(module, 'phys :: gravity', Vec3), { symbol: '_ZN4phys7gravityE', size: 12 });
  t.ok(findSymbol(module, 'phys::other', u8));
  t.match(await errorOf(() => findSymbol(module, 'table', i32)), {
    code: 'ARGUMENT',
    message: 'table is float[4][2], which does not hold i32',
  });
  t.match(await errorOf(() => findSymbol(module, 'gravity', Vec3)), { message: /phys::gravity/ });
});

t.test('plain kernels take one pass, and what was missed takes one more', async (t) => {
  const { passes } = coldCache(t);
  const source = `enum E { e }; __device__ E state; extern "C" __global__ void a(E, Ray*) {}
    template <class T> __global__ void b(T) {}
    #include "more.cuh"`;
  const options = { ...ptxOnly, types: [Ray], kernels: ['b<E>'] };
  await compile(source, { ...options, headers: { 'more.cuh': '__global__ void c(Ray* r) {}' } });
  t.equal(passes(), 1);
  const headers = { 'more.cuh': 'extern "C" __global__ void c(const Ray* rays) {}' };
  t.equal(
    signatureText(findKernel(await compile(source, { ...options, headers }), 'c')),
    'c(const Ray* rays)',
  );
  t.equal(passes(), 2);
});

t.test('a name that only looked like a kernel does no harm', async (t) => {
  const source = '#define k renamed\nextern "C" __global__ void k(short s) {}\n#undef k';
  t.equal(findKernel(await compile(source, ptxOnly), 'renamed').params[0].layout, i16);
});

t.test('a namesake is never taken for the real thing', async (t) => {
  const source = `namespace { struct Vec3 { double x; }; enum E : short {}; __global__ void hidden(Vec3* v, E e) {} }
    #if 1
    namespace a { extern "C" __global__ void k(int x) {} }
    namespace b { __global__ void k(float x) {} }
    #endif`;
  const module = await compile(source, { ...ptxOnly, types: [Vec3] });
  const [v, e] = findKernel(module, 'hidden').params;
  t.same([pointeeAccepts(v, Vec3), e.layout], [false, i16]);
  t.equal(findKernel(module, 'k').params[0].layout, i32);
});

t.test('a kernel takes at most one shared layout', async (t) => {
  const types = [Scratch, shared('More', { x: f32 })];
  const compiling = compile('__global__ void k(Scratch a, More b) {}', { ...ptxOnly, types });
  t.match(await errorOf(compiling), { code: 'LAYOUT', message: /Scratch and More/ });
});
