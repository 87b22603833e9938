/** From PTX to the image that the engine loads. docs/emulator.md describes the stages. */
import { parsePtx } from '../../ptx/parse.js';
import type { Instruction } from '../../ptx/syntax.js';
import { lowerFunction, type FunctionCode, type Refusal } from './function.js';
import { writeImage } from './image.js';
import { initialValueOf, type InitialValue } from './initializers.js';
import { linkKernel, type LinkedKernel, type LoweredFunctions } from './kernel.js';
import type { LoweredKernel, LoweredModule, Origin, SourceLine } from './lowered-module.js';
import { SymbolTable, isDefined, type LinkedFunction } from './symbols.js';

export type * from './lowered-module.js';

/** Several modules are linked by name. Throws `COMPILE` if one is not valid PTX. */
export function lowerPtx(ptx: string | readonly string[]): LoweredModule {
  const table = new SymbolTable((typeof ptx === 'string' ? [ptx] : ptx).map(parsePtx));
  const { functions, initialValues } = lowerAllInUse(table);
  const pointedTo = [...table.addresses.keys()];
  const kernels = table.kernels.map((kernel) => linkKernel(kernel, functions, pointedTo));
  // Only these outlive the lowering, so that its steps can be collected.
  const listings = kernels.flatMap((kernel) =>
    kernel.functions.map(({ owner, steps }) => ({
      files: owner.unit.module.files,
      instructions: steps.map((step) => step.origin),
    })),
  );
  return {
    image: writeImage(table, initialValues, kernels),
    kernels: new Map(kernels.map((kernel) => [kernel.owner.definition.name, describe(kernel)])),
    originOf: originFinder(listings),
  };
}

/** Lowering a function can bring in more variables, and they in turn more functions. */
function lowerAllInUse(table: SymbolTable): {
  functions: LoweredFunctions;
  initialValues: InitialValue[];
} {
  const functions = new Map<LinkedFunction, FunctionCode | Refusal>();
  const initialValues: InitialValue[] = [];
  const wanted = new Set(table.kernels);
  do {
    for (const owner of wanted) {
      if (functions.has(owner)) continue;
      const code = lowerFunction(owner, table);
      functions.set(owner, code);
      for (const { call } of 'steps' in code ? code.steps : [])
        if (call?.callee) wanted.add(call.callee);
    }
    for (const variable of table.variables.slice(initialValues.length)) {
      initialValues.push(initialValueOf(variable, table));
    }
    for (const target of table.addresses.keys()) if (isDefined(target)) wanted.add(target);
  } while (wanted.size > functions.size);
  return { functions, initialValues };
}

function describe({
  refusal,
  sharedVariables,
  dynamicShared,
  dynamicSharedOffset,
}: LinkedKernel): LoweredKernel {
  return {
    unsupported: refusal && {
      ...originOf(refusal.instruction, refusal.owner.unit.module.files),
      reason: refusal.reason,
    },
    sharedVariables,
    dynamicSharedSymbols: dynamicShared.map(({ name }) => name),
    dynamicSharedOffset,
  };
}

type Files = ReadonlyMap<number, string>;

function originFinder(
  listings: readonly { files: Files; instructions: readonly Instruction[] }[],
): (pc: number) => Origin {
  return (pc) => {
    for (const { files, instructions } of listings) {
      if (pc < instructions.length) return originOf(instructions[pc], files);
      pc -= instructions.length;
    }
    return { opcode: '', ptxLine: 0, lines: [] };
  };
}

function originOf({ opcode, ptxLine, location }: Instruction, files: Files): Origin {
  const lines: SourceLine[] = [];
  for (let at = location; at; at = at.inlinedAt) {
    if (at.line > 0) lines.push({ file: files.get(at.file) ?? '', line: at.line });
  }
  return { opcode, ptxLine, lines };
}
