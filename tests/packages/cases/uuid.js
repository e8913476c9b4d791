import { v4 as uuidv4, v5 as uuidv5, validate, version } from 'uuid';

const id = uuidv4();
return { valid: validate(id), version: version(id), named: uuidv5('https://example.com', uuidv5.URL) };
