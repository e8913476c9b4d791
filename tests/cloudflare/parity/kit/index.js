// What cases have in common.

/** The result, or the name of what was thrown. Engines word their messages differently. */
export async function attempt(step) {
  try {
    return await step();
  } catch (error) {
    return `threw ${error?.name}`;
  }
}

/** As `attempt`, with the message. */
export async function complaint(step) {
  try {
    return await step();
  } catch (error) {
    return `threw ${error?.name}: ${error?.message}`;
  }
}

export async function each(inputs, step) {
  const results = [];
  for (const input of inputs) results.push(await attempt(() => step(input)));
  return results;
}

/**
 * Marks a case that the sandbox is known to answer differently. It fails if the two come to agree,
 * or if the sandbox's answer does not contain `ours`.
 */
export function differs(reason, ours, step) {
  return Object.assign((...args) => step(...args), { difference: { reason, ours } });
}

export function after(value, change) {
  change(value);
  return value;
}

/** Without the fields that are `undefined`. */
export const defined = (object) => JSON.parse(JSON.stringify(object));

export const utf8 = (text) => new TextEncoder().encode(text);

export function hex(source) {
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export function streamOf(...chunks) {
  return new ReadableStream({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
}

export const bytesOf = (stream) => new Response(stream).bytes();
