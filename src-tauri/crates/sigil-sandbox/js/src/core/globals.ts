// The global object. The names of other groups are listed in src/child/engine/groups.rs.

function define(name: string, value: unknown): void {
  Reflect.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

/** Only a call of this very function sees the variables around it. */
export const directEval = eval;

export function installGlobals(eager: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(eager)) define(name, value);
  define('self', globalThis);

  // The engine's hook would hand a script every function on the stack, ours included.
  delete Error.prepareStackTrace;
  // Our own frames count towards the limit, and must not crowd out the author's.
  Error.stackTraceLimit = 24;
}

/** Takes them off the global object, so that a group can mend each at its first use. */
export function withholdBuiltIns() {
  const builtIns = { Date, Math, RegExp, performance };
  for (const name in builtIns) Reflect.deleteProperty(globalThis, name);
  return builtIns;
}

/**
 * Like workerd, allows `eval` and `new Function` only while the module starts. The function that
 * this returns ends that time.
 */
export function guardCodeGeneration(): () => void {
  let allowed = true;
  const generate = (target: (...args: unknown[]) => object, args: unknown[]) => {
    if (!allowed) throw new EvalError('Code generation from strings disallowed for this context');
    return target(...args);
  };
  const traps: ProxyHandler<() => object> = {
    apply: (target, _, args) => generate(target, args),
    construct: generate,
  };
  const guard = (target: unknown) => new Proxy(target as () => object, traps);

  /* eslint-disable @typescript-eslint/no-empty-function -- only their constructors are wanted */
  for (const sample of [function () {}, async function () {}, function* () {}, async function* () {}]) {
    Object.defineProperty(Object.getPrototypeOf(sample), 'constructor', { value: guard(sample.constructor) });
  }
  /* eslint-enable @typescript-eslint/no-empty-function */
  define('Function', Function.prototype.constructor);
  define('eval', guard(eval));
  return () => {
    allowed = false;
  };
}
