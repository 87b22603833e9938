import { inspect } from 'node:util';
import t from 'tap';
import * as wk from 'warpkit';
import { containsPointers, declarations, sameLayout } from '../../dist/lib/layout/index.js';
import { Node, Ray, Vec3 } from './fixtures/layouts.mjs';

const { array, bool, f16, f32, f64, float3, float4, i32, ptr, struct, u8 } = wk;
const refused = (message) => ({ code: 'LAYOUT', message });

t.test(
  'fields lie at their own alignment, and the size is a multiple of the largest',
  async (t) => {
    const Mixed = struct('Mixed', { a: float3, b: float4, c: bool, d: f64 });
    t.same(
      ['a', 'b', 'c', 'd'].map((field) => Mixed.offsetOf(field)),
      [0, 16, 32, 40],
    );
    t.same([Mixed.size, Mixed.align, Ray.size, Ray.align], [48, 16, 28, 4]);
    t.throws(
      () => Ray.offsetOf('colour'),
      refused(/no field 'colour'.*origin, direction and bounces/),
    );
  },
);

t.test('align raises the alignment and cannot lower it', async (t) => {
  const Wide = struct('Wide', { x: f32 }, { align: 32 });
  t.same([Wide.size, Wide.align], [32, 32]);
  t.throws(() => struct('S', { x: f64 }, { align: 4 }), refused(/need 8/));
  for (const align of [0, 3, 1.5, '16', 2 ** 20]) {
    t.throws(() => struct('S', { x: u8 }, { align }), refused(/power of two/));
  }
  t.throws(() => struct('S', { x: u8 }, { alignment: 8 }), refused(/alignment/));
});

t.test('a name that C++ cannot take is refused, so none becomes code', async (t) => {
  const names = [
    'class',
    '__proto__',
    '1st',
    '',
    'a b',
    'x; int y',
    'x"]; throw 1; //',
    'é',
    'x\n',
  ];
  for (const name of names) {
    t.throws(() => struct('S', { [name]: f32 }), refused(/cannot be named/), `field ${name}`);
    t.throws(() => struct(name, { x: f32 }), refused(/cannot be named/), `struct ${name}`);
  }
  t.throws(() => struct('S', { __proto__: f32, x: f32 }), refused(/__proto__/));
  t.throws(() => struct('float3', { x: f32 }), refused(/already has that name/));
  t.throws(() => struct('phys::Body', { x: f32 }), refused(/verify/));
  t.throws(() => struct({ x: f32 }), refused(/a name is a string/));
});

t.test('parts that are not layouts are refused', async (t) => {
  t.throws(() => struct('S', {}), refused(/at least one field/));
  t.throws(() => struct('S', [f32]), refused(/as an object/));
  t.throws(() => struct('S', { x: 'f32' }), refused(/S\.x must be a layout/));
  t.throws(() => ptr(undefined), refused(/ptr\(\(\) => T\)/));
  t.throws(() => ptr(() => 4).target, refused(/must be a layout/));
  for (const length of [0, -1, 1.5, NaN, '3']) {
    t.throws(() => array(f32, length), refused(/positive integer/));
  }
});

t.test('layouts past the limits are refused', async (t) => {
  const nest = (depth, wrap) => Array.from({ length: depth }).reduce((type) => wrap(type), u8);
  t.equal(nest(64, (inner) => struct('S', { inner })).size, 1);
  t.throws(() => nest(65, (inner) => struct('S', { inner })), refused(/limit is 64/));
  t.throws(() => nest(65, (inner) => array(inner, 1)), refused(/limit is 64/));
  const fields = (n) => Object.fromEntries(Array.from({ length: n }, (_, i) => [`f${i}`, u8]));
  t.equal(struct('S', fields(4096)).size, 4096);
  t.throws(() => struct('S', fields(4097)), refused(/4,097 fields/));
  t.throws(() => array(f64, 2 ** 28), refused(/2,147,483,648 bytes/));
  const Endless = ptr(() => Endless);
  t.throws(() => Endless.cpp, refused(/nesting/));
  const fresh = () => struct('Fresh', { next: ptr(fresh) });
  t.throws(() => declarations([fresh()]), refused(/types within reach/));
});

t.test('generated C++ declares types in the order they need', async (t) => {
  const Leaf = struct('Leaf', { owner: ptr(() => Tree), weights: array(array(f16, 2), 3) });
  const Tree = struct(
    'Tree',
    {
      Leaf,
      children: array(
        ptr(() => Tree),
        2,
      ),
      rows: ptr(array(f32, 4)),
    },
    { align: 16 },
  );
  t.equal(
    declarations([Tree, Leaf]),
    `#include <cuda_fp16.h>

struct Tree;

struct Leaf {
  Tree* owner;
  __half weights[3][2];
};

struct alignas(16) Tree {
  ::Leaf Leaf;
  Tree* children[2];
  float (*rows)[4];
};
`,
  );
  t.equal(declarations([Node]), `${Node.source}\n`, 'no header that the types do not need');
  const Cyclic = struct('Cyclic', { pairs: ptr(() => array(Cyclic, 2)) });
  t.throws(() => declarations([Cyclic]), refused(/array of itself/));
});

t.test('equal structs are one type, and different ones cannot share a name', async (t) => {
  const twin = struct('Vec3', { x: f32, y: f32, z: f32 });
  t.equal(declarations([twin, Ray]), declarations([Ray]));
  t.throws(() => declarations([Ray, struct('Vec3', { x: f64 })]), refused(/named Vec3/));
  const NodeTwin = struct('Node', { value: i32, next: ptr(() => NodeTwin) });
  const Stranger = struct('Node', { value: i32, next: ptr(Vec3) });
  t.ok(sameLayout(Node, NodeTwin));
  t.notOk(sameLayout(Node, Stranger));
  t.notOk(sameLayout(Vec3, float3));
  t.notOk(sameLayout(array(i32, 2), array(f32, 2)));
});

t.test('pointers are found at any depth', async (t) => {
  t.ok(containsPointers(struct('S', { a: u8, nodes: array(Node, 2) })));
  t.notOk(containsPointers(array(Ray, 1_000_000)));
});

t.test('a struct prints its offsets and padding', async (t) => {
  t.equal(
    inspect(Node),
    'struct Node (size 16, align 8) {\n  0  value: i32\n  4  (4 of padding)\n  8  next: ptr(Node)\n}',
  );
  t.equal(inspect(array(f32, 3)), 'array(f32, 3) (float[3]: size 12, align 4)');
});
