// `node:assert`. A failure shows both values, where Node's shows how they differ.

import { refusals } from '../shared/errors.ts';
import { AssertionError, fail, show } from './failure.ts';
import { throwing } from './throwing.ts';

type Test = (actual: unknown, expected: unknown) => boolean;

const loosely: Test = (actual, expected) => actual == expected || Object.is(actual, expected);
const deeply: Test = (actual, expected) => load('node/util').isDeepEqual(actual, expected, false);
const deeplyAndStrictly: Test = (actual, expected) => load('node/util').isDeepEqual(actual, expected, true);
const matching: Test = (actual, expected) => typeof actual === 'string' && (expected as RegExp).test(actual);

function comparison(operator: string, test: Test, wanted: boolean, relation: string) {
  return (actual: unknown, expected: unknown, message?: unknown): void => {
    if (test(actual, expected) === wanted) return;
    const problem = () => `Expected ${show(actual)} ${wanted ? '' : 'not '}to ${relation} ${show(expected)}`;
    fail({ actual, expected, operator, message }, problem);
  };
}

function ok(actual: unknown, message?: unknown): void {
  if (!actual) fail({ actual, expected: true, operator: '==', message }, () => `${show(actual)} == true`);
}

const common = {
  ...throwing,
  AssertionError,
  ok,
  strictEqual: comparison('strictEqual', Object.is, true, 'strictly equal'),
  notStrictEqual: comparison('notStrictEqual', Object.is, false, 'strictly equal'),
  deepStrictEqual: comparison('deepStrictEqual', deeplyAndStrictly, true, 'deeply and strictly equal'),
  notDeepStrictEqual: comparison('notDeepStrictEqual', deeplyAndStrictly, false, 'deeply and strictly equal'),
  match: comparison('match', matching, true, 'match'),
  doesNotMatch: comparison('doesNotMatch', matching, false, 'match'),
  fail: (message?: unknown) => fail({ operator: 'fail', message }, () => 'Failed'),
  ifError(actual: unknown): void {
    if (actual === undefined || actual === null) return;
    const problem = () =>
      `ifError got unwanted exception: ${actual instanceof Error ? actual.message : show(actual)}`;
    fail({ actual, expected: null, operator: 'ifError' }, problem);
  },
  ...refusals('assert', 'CallTracker partialDeepStrictEqual', 'Use the other assertions'),
};

const strict = Object.assign(ok.bind(undefined), common, {
  equal: common.strictEqual,
  notEqual: common.notStrictEqual,
  deepEqual: common.deepStrictEqual,
  notDeepEqual: common.notDeepStrictEqual,
});
Object.assign(strict, { strict });

const assert = Object.assign(ok, common, {
  strict,
  equal: comparison('==', loosely, true, 'loosely equal'),
  notEqual: comparison('!=', loosely, false, 'loosely equal'),
  deepEqual: comparison('deepEqual', deeply, true, 'deeply equal'),
  notDeepEqual: comparison('notDeepEqual', deeply, false, 'deeply equal'),
});

const group = { assert, strict };

export type Group = typeof group;
provide(group);
