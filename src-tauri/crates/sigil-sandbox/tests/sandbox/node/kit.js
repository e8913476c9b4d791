// What cases have in common. In the sandbox this text follows a subject's, so it holds only functions.

/** The result, or the code or else the name of what was thrown. The messages are worded differently. */
export async function attempt(step) {
  try {
    return await step();
  } catch (error) {
    return `threw ${error?.code ?? error?.name}`;
  }
}

export async function each(inputs, step) {
  const results = [];
  for (const input of inputs) results.push(await attempt(() => step(input)));
  return results;
}

export function all(...steps) {
  return each(steps, (step) => step());
}

/** Marks a case that the sandbox answers differently. It fails if its answer lacks `ours`, or the two agree. */
export function differs(reason, ours, step) {
  return Object.assign((...args) => step(...args), { difference: { reason, ours } });
}

/** What a function tells the callback that it is given. */
export function told(begin) {
  return new Promise((resolve) =>
    begin((error, ...results) => resolve(error ? `told ${error.code}` : results)),
  );
}

/** JSON, with a spelling for each value that JSON would lose. */
export function show(value) {
  return JSON.stringify(value ?? String(value), function (key, item) {
    const original = this[key];
    if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer) {
      const bytes = Buffer.from(original.buffer ?? original, original.byteOffset, original.byteLength);
      return `(${original.constructor.name} ${bytes.toString('hex')})`;
    }
    if (item === undefined || typeof item === 'function' || typeof item === 'symbol')
      return `(${typeof item})`;
    if (typeof item === 'bigint' || (typeof item === 'number' && !Number.isFinite(item))) return `(${item})`;
    if (typeof item === 'string' && !item.isWellFormed()) return `(${escape(item)})`;
    return item instanceof Error ? `(${item.code ?? item.name})` : item;
  });
}
