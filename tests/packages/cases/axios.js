import axios from 'axios';

const got = await axios.get(`${input.url}/users`, { params: { id: 7 }, timeout: 5000 });
const posted = await axios.post(`${input.url}/users`, { name: 'Fred' });
return { status: got.status, got: got.data, posted: posted.data };
