import got from 'got';

return await got.post(`${input.url}/anything`, { json: { hello: 'world' } }).json();
