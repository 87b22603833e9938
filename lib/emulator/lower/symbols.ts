/** The module-level names of one or more PTX modules, linked to one another. */
import { invalidPtx } from '../../ptx/errors.js';
import type { FunctionDefinition, Linkage, PtxModule, Variable } from '../../ptx/syntax.js';
import { functionAddress } from './addresses.js';

export interface Unit {
  readonly module: PtxModule;
  readonly symbols: Map<string, ModuleSymbol>;
}

export interface GlobalVariable {
  readonly kind: 'global';
  readonly variable: Variable;
  readonly unit: Unit;
}

export interface LinkedFunction {
  readonly kind: 'function';
  readonly definition: FunctionDefinition;
  readonly unit: Unit;
}

export interface SharedSymbol {
  readonly kind: 'shared';
  readonly variable: Variable;
}

export type ModuleSymbol = GlobalVariable | LinkedFunction | SharedSymbol;

/** `extern __shared__ T name[]` */
export function isDynamicShared(variable: Variable): boolean {
  return variable.linkage === 'extern' || variable.dimensions[0] === 0;
}

export class SymbolTable {
  readonly units: readonly Unit[];
  readonly variables: GlobalVariable[] = [];
  readonly kernels: LinkedFunction[] = [];
  /** The functions whose address is taken, which a call through a pointer may reach. */
  readonly addresses = new Map<LinkedFunction, bigint>();

  constructor(modules: readonly PtxModule[]) {
    this.units = modules.map(unitOf);
    const exported = new Map<string, ModuleSymbol>();
    for (const unit of this.units) {
      for (const [name, symbol] of unit.symbols) {
        if (declarationOf(symbol).linkage !== 'internal') keepStrongest(exported, name, symbol);
      }
    }

    const linked = new Set<ModuleSymbol>();
    for (const { symbols, module } of this.units) {
      for (const [name, own] of symbols) {
        const symbol =
          declarationOf(own).linkage === 'internal' ? own : (exported.get(name) ?? own);
        symbols.set(name, symbol);
        linked.add(symbol);
      }
      for (const [alias, name] of module.aliases) {
        const symbol = symbols.get(name);
        if (symbol) symbols.set(alias, symbol);
      }
    }
    for (const symbol of linked) {
      if (!isDefined(symbol)) continue;
      if (symbol.kind === 'global') this.variables.push(symbol);
      if (symbol.kind === 'function' && symbol.definition.isKernel) this.kernels.push(symbol);
    }
  }

  addressOf(target: LinkedFunction): bigint {
    const address = this.addresses.get(target) ?? functionAddress(this.addresses.size);
    this.addresses.set(target, address);
    return address;
  }
}

export function isDefined(symbol: ModuleSymbol): boolean {
  if (symbol.kind === 'function') return symbol.definition.body !== undefined;
  return symbol.variable.linkage !== 'extern';
}

function declarationOf(symbol: ModuleSymbol): { linkage: Linkage; ptxLine: number } {
  return symbol.kind === 'function' ? symbol.definition : symbol.variable;
}

function unitOf(module: PtxModule): Unit {
  const unit: Unit = { module, symbols: new Map() };
  for (const variable of module.variables) {
    const { name, space } = variable;
    if (space !== 'shared' && space !== 'global' && space !== 'const') {
      throw invalidPtx(variable.ptxLine, `the .${space} variable ${name} is outside any function`);
    }
    const symbol: ModuleSymbol =
      space === 'shared' ? { kind: 'shared', variable } : { kind: 'global', variable, unit };
    keepStrongest(unit.symbols, name, symbol);
  }
  for (const definition of module.functions) {
    keepStrongest(unit.symbols, definition.name, { kind: 'function', definition, unit });
  }
  return unit;
}

/** A definition replaces a weak one, which replaces a declaration. */
function keepStrongest(
  symbols: Map<string, ModuleSymbol>,
  name: string,
  symbol: ModuleSymbol,
): void {
  const strength = (s: ModuleSymbol): number =>
    !isDefined(s) ? 0 : declarationOf(s).linkage === 'weak' ? 1 : 2;
  const rival = symbols.get(name);
  if (rival && strength(rival) === 2 && strength(symbol) === 2) {
    throw invalidPtx(declarationOf(symbol).ptxLine, `${name} is defined twice`);
  }
  if (!rival || strength(symbol) > strength(rival)) symbols.set(name, symbol);
}
