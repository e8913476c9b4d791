import fetch from 'node-fetch';

const response = await fetch(`${input.url}/post`, {
  method: 'POST',
  body: JSON.stringify({ a: 1 }),
  headers: { 'Content-Type': 'application/json' },
});
return { ok: response.ok, data: await response.json() };
