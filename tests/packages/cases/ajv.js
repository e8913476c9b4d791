import Ajv from 'ajv';

const validate = new Ajv({ allErrors: true }).compile({
  type: 'object',
  properties: { foo: { type: 'integer' }, bar: { type: 'string' } },
  required: ['foo'],
  additionalProperties: false,
});
return { good: validate({ foo: 1, bar: 'abc' }), bad: validate({ bar: 2 }), errors: validate.errors };
