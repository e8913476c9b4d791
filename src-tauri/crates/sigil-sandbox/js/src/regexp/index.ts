// `RegExp`, whose static properties V8 fills after each match.

const { RegExp } = load('core').builtIns;

const LAST_MATCH =
  "input $_ lastMatch $& lastParen $+ leftContext $` rightContext $' $1 $2 $3 $4 $5 $6 $7 $8 $9";

// The engine does not remember the last match, and `undefined` would pass for an answer.
for (const name of LAST_MATCH.split(' ')) {
  Reflect.defineProperty(RegExp, name, {
    get() {
      throw new TypeError(
        `RegExp.${name} is not supported in the local sandbox. Use what exec() or match() returns.`,
      );
    },
    configurable: true,
  });
}

const group = { RegExp };

export type Group = typeof group;
provide(group);
