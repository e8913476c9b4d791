import OpenAI from 'openai';

const client = new OpenAI({ apiKey: 'test', baseURL: `${input.url}/v1` });
const { method, path, body } = await client.chat.completions.create({
  model: 'small',
  messages: [{ role: 'user', content: 'Hi' }],
});
return { method, path, body };
