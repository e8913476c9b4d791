// `RegExp.$1` and its kin. The engine does not remember the last match, so `exec` is made to. That
// turns off its fast paths for every pattern, and so is done only for a bundle that names one of these.

type Match = RegExpExecArray;

const READERS: Record<string, (match: Match) => string | undefined> = {
  'input $_': (match) => match.input,
  'lastMatch $&': (match) => match[0],
  'lastParen $+': (match) => match.slice(1).at(-1),
  'leftContext $`': (match) => match.input.slice(0, match.index),
  "rightContext $'": (match) => match.input.slice(match.index + match[0].length),
};
for (let group = 1; group <= 9; group++) READERS[`$${group}`] = (match) => match[group];

export function rememberMatches(): void {
  const { RegExp } = load('regexp');
  const { exec } = RegExp.prototype;
  let last: Match | undefined;
  RegExp.prototype.exec = function (text) {
    const match = exec.call(this, text);
    last = match ?? last;
    return match;
  };
  for (const [names, read] of Object.entries(READERS)) {
    const get = () => (last && read(last)) ?? '';
    for (const name of names.split(' ')) Object.defineProperty(RegExp, name, { get });
  }
}
