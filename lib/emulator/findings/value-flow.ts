/** Where the values in a function's registers come from and go, whatever path it takes. */
import type { Address, Block, Instruction, Operand, Statement } from '../../ptx/syntax.js';

/** An instruction, with its operands sorted by what it does with them. */
export interface Step {
  readonly instruction: Instruction;
  /** The opcode without its modifiers. */
  readonly verb: string;
  readonly results: readonly string[];
  /** The operands other than its results and its address. */
  readonly inputs: readonly Operand[];
  readonly address: Address | undefined;
  /** Whether a later branch jumps back over it. */
  inLoop: boolean;
}

const WITHOUT_RESULT = /^(st|red|bra|brx|call|cp|prefetch|nanosleep|wk:index)\b|^bar(?!.*\.red)/;

const RECIPE_DEPTH = 6;

export function namesIn(operand: Operand | undefined): string[] {
  if (operand?.kind === 'name') return [operand.name];
  return operand && 'items' in operand ? operand.items.flatMap(namesIn) : [];
}

function toStep(instruction: Instruction): Step {
  const { opcode, operands } = instruction;
  const hasResult = !WITHOUT_RESULT.test(opcode) && operands.at(0)?.kind !== 'address';
  return {
    instruction,
    verb: opcode.split('.', 1)[0],
    results: hasResult ? namesIn(operands.at(0)) : [],
    inputs: operands.slice(hasResult ? 1 : 0).filter(({ kind }) => kind !== 'address'),
    address: operands.find((operand) => operand.kind === 'address'),
    inLoop: false,
  };
}

/** A debug build calls even `atomicCAS` and `__float_as_int`. This is the instruction meant. */
function intrinsicIn({ body }: Block): Instruction | undefined {
  const steps = body.flatMap((statement) =>
    statement.kind === 'instruction' ? toStep(statement) : [],
  );
  const call = steps.find(({ verb }) => verb === 'call');
  const [callee = ''] = namesIn(call?.inputs.find(({ kind }) => kind === 'name'));
  const result = steps.at(-1)?.instruction.operands.at(0);
  const values = steps.filter(({ verb }) => verb === 'st').flatMap(({ inputs }) => inputs);
  if (!call || result?.kind !== 'name') return undefined;
  if (/^__[a-z]+_as_[a-z]+$/.test(callee)) {
    return { ...call.instruction, opcode: 'mov.b64', operands: [result, ...values] };
  }
  const atomic = /^_Z\d+atomic(CAS|Min|Max|Or)P/.exec(callee)?.[1].toLowerCase();
  if (atomic === undefined) return undefined;
  const address: Address = { kind: 'address', base: namesIn(values.at(0)).at(0), offset: 0n };
  const operands = [result, address, ...values.slice(1)];
  return { ...call.instruction, opcode: `atom.${atomic}.b64`, operands };
}

function append<Value>(map: Map<string, Value[]>, key: string, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

/** Registers of one name in different scopes count as one, which can only add flows. */
export class ValueFlow {
  readonly steps: Step[] = [];
  readonly #makers = new Map<string, Step[]>();
  readonly #users = new Map<string, Step[]>();

  constructor(body: readonly Statement[]) {
    const labels = new Map<string, number>();
    const loopEnds: number[] = [];
    const visit = (statement: Statement): void => {
      if (statement.kind === 'block') {
        const intrinsic = intrinsicIn(statement);
        (intrinsic ? [intrinsic] : statement.body).forEach(visit);
      }
      if (statement.kind === 'label') labels.set(statement.name, this.steps.length);
      if (statement.kind !== 'instruction') return;
      const step = toStep(statement);
      const start = step.verb === 'bra' ? labels.get(namesIn(step.inputs.at(0))[0]) : undefined;
      if (start !== undefined) loopEnds[start] = this.steps.length;
      this.steps.push(step);
    };
    body.forEach(visit);

    let loopEnd = -1;
    for (const [index, step] of this.steps.entries()) {
      loopEnd = Math.max(loopEnd, loopEnds[index] ?? -1);
      step.inLoop = index <= loopEnd;
      for (const name of step.results) append(this.#makers, name, step);
      const used = [
        step.address?.base,
        step.instruction.guard?.name,
        ...step.inputs.flatMap(namesIn),
      ];
      for (const name of used) if (name !== undefined) append(this.#users, name, step);
    }
  }

  makersOf(register: string): readonly Step[] {
    return this.#makers.get(register) ?? [];
  }

  usersOf(register: string): readonly Step[] {
    return this.#users.get(register) ?? [];
  }

  /** A text that is the same for two steps whose addresses are worked out in the same way. */
  addressOf({ address }: Step): string {
    return `${this.#recipeOf(address?.base ?? '', RECIPE_DEPTH)}+${address?.offset}`;
  }

  #recipeOf(register: string, depth: number): string {
    const makers = this.makersOf(register);
    if (makers.length !== 1 || depth === 0) return register;
    const [{ verb, inputs }] = makers;
    if (!/^(mov|cvta?|add|mul|shl)$/.test(verb)) return register;
    const parts = inputs.map((input) =>
      input.kind === 'integer' ? input.value : this.#recipeOf(namesIn(input).join(), depth - 1),
    );
    return parts.length === 1 ? String(parts[0]) : `${verb}(${parts.join()})`;
  }

  /** These registers, and all that go into them by steps that `passes` allows. */
  sourcesOf(registers: Iterable<string>, passes: (step: Step) => boolean): Set<string> {
    const sources = new Set(registers);
    for (const register of sources) {
      for (const step of this.makersOf(register).filter(passes)) {
        for (const name of step.inputs.flatMap(namesIn)) sources.add(name);
      }
    }
    return sources;
  }
}
