import t from 'tap';
import { parsePtx } from '../../dist/lib/ptx/parse.js';

const HEADER = '.version 8.0\n.target sm_90\n.address_size 64\n';
const bodyOf = (text) => parsePtx(`${HEADER}.entry k() {\n${text}\n}`).functions[0].body;
const operandOf = (text) => bodyOf(`op ${text};`)[0].operands[0];

t.test('integers have four bases, and the operators of C', async (t) => {
  const values = {
    '0x1FU': 31n,
    '017': 15n,
    '0b101': 5n,
    '-1': -1n,
    '1 + 2 * 3 << 1': 14n,
    '-7 / 2': -3n,
    '(1 < 2) ? WARP_SZ : 0': 32n,
    '~0 >> 60': 15n,
    '(.s64) ~0 >> 60': -1n,
    '!5 | 7 % 4': 3n,
  };
  for (const [text, value] of Object.entries(values)) {
    t.strictSame(operandOf(text), { kind: 'integer', value }, text);
  }
});

t.test('a float in hexadecimal keeps every bit, and any other is a double', async (t) => {
  t.strictSame(operandOf('0f7FA00001'), { kind: 'float', width: 32, bits: 0x7fa00001n });
  t.strictSame(operandOf('-0F00000000'), { kind: 'float', width: 32, bits: 0x80000000n });
  t.strictSame(operandOf('.5e1 - 3.5'), { kind: 'float', width: 64, bits: 0x3ff8000000000000n });
});

t.test('an instruction has a guard, modifiers and operands of every shape', async (t) => {
  const [label, instruction] = bodyOf(
    'L1: @!p ld.shared::cta .v2.u32 {a, _}, [%r1+-8], x|y, t[2];',
  );
  t.has(label, { kind: 'label', name: 'L1' });
  t.has(instruction, {
    opcode: 'ld.shared::cta.v2.u32',
    guard: { name: 'p', prefix: '!' },
    ptxLine: 5,
    operands: [
      { kind: 'vector', items: [{ name: 'a' }, { name: '_' }] },
      { kind: 'address', base: '%r1', offset: -8n },
      { kind: 'pair', items: [{ name: 'x' }, { name: 'y' }] },
      { name: 't', index: 2n },
    ],
  });
});

t.test("comments are skipped, but for warpkit's markers", async (t) => {
  const body = bodyOf('/* one;\n two; */ a; // three;\n// wk:index i, 4\nb; // wk:indexed');
  t.same(
    body.map(({ opcode, ptxLine }) => `${ptxLine} ${opcode}`),
    ['6 a', '7 wk:index', '8 b'],
  );
});

t.test('a location leads through every line where it was inlined', async (t) => {
  const [first, second] = bodyOf(`
    .loc 1 10 3
    .loc 2 20 5, function_name f, inlined_at 1 10 3
    .loc 3 30 7, function_name g + 4, inlined_at 2 20 5
    a;
    .loc 1 0 0
    b;`);
  t.has(first.location, { line: 30, inlinedAt: { line: 20, inlinedAt: { file: 1, line: 10 } } });
  t.equal(second.location, first.location, 'line 0 keeps the line before it');
});

t.test('file names are unescaped, and debug sections are skipped', async (t) => {
  const { files } = parsePtx(
    `${HEADER}.section .debug_str {\nx: .b8 1,2\n}\n.file 1 "C:\\\\caf\\303\\251.cu", 0, 9`,
  );
  t.same([...files], [[1, 'C:\\café.cu']]);
});

t.test('what is not PTX is refused with its line', async (t) => {
  const refusals = [
    ['', 1, /expected "\.version"/],
    [`${HEADER}.entry k() {\n  ret\n}`, 6, /expected a number but found "}"/],
    [`${HEADER}.entry k() {\n  /* ret;`, 5, /comment never ends/],
    [`${HEADER}.global .u33 x;`, 4, /\.u33 is not a type/],
    [`${HEADER}.global .u32 x = 1 / 0;`, 4, /division by zero/],
    [`${HEADER}.entry k() ${'{'.repeat(1e5)}`, 4, /levels of nesting/],
    [`${HEADER}.global .u32 x = ${'(-'.repeat(1e5)}`, 4, /levels of nesting/],
  ];
  for (const [text, line, message] of refusals) {
    t.throws(() => parsePtx(text), { code: 'COMPILE', message, diagnostics: [{ line }] });
  }
});
