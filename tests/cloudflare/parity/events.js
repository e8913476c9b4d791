import { after, each } from './kit/index.js';

export default {
  abortReasons: () => [
    AbortSignal.abort().reason.name,
    AbortSignal.abort().reason.code,
    AbortSignal.abort(null).reason,
    AbortSignal.abort(null).aborted,
  ],
  abortOnce: () => {
    const c = new AbortController();
    const seen = [];
    c.signal.onabort = (e) => seen.push(e.type, e.target === c.signal);
    c.abort(1);
    c.abort(2);
    return [seen, c.signal.reason];
  },
  abortAny: () => {
    const c = new AbortController();
    const any = AbortSignal.any([new AbortController().signal, c.signal]);
    const before = any.aborted;
    c.abort('why');
    return [before, any.reason];
  },
  abortConstructor: () => new AbortSignal(),
  abortedFetch: () => fetch('http://a.test', { signal: AbortSignal.abort() }),
  abortedWait: () => scheduler.wait(1e6, { signal: AbortSignal.timeout(1) }),
  listeners: () => {
    const t = new EventTarget();
    const c = new AbortController();
    const seen = [];
    const twice = () => seen.push('twice');
    t.addEventListener('a', twice);
    t.addEventListener('a', twice);
    t.addEventListener('a', { handleEvent: () => seen.push('once') }, { once: true });
    t.addEventListener('a', () => seen.push('signal'), { signal: c.signal });
    t.dispatchEvent(new Event('a'));
    c.abort();
    t.dispatchEvent(new Event('a'));
    return seen;
  },
  preventDefault: () =>
    [true, false].map((cancelable) =>
      after(new EventTarget(), (t) => t.addEventListener('a', (e) => e.preventDefault())).dispatchEvent(
        new Event('a', { cancelable }),
      ),
    ),
  fetchTargets: () => each(['/x', 'ftp://a.test/'], fetch),
};
