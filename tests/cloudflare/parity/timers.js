import { each } from './kit/index.js';

export default {
  timerArguments: () => each(['code', undefined], (callback) => setTimeout(callback)),
  timerDelays: () =>
    each([-1, NaN, '1', undefined], (delay) => new Promise((done) => setTimeout(done, delay, 'fired'))),
  interval: () =>
    new Promise((done) => {
      let n = 0;
      const id = setInterval(() => {
        if (++n === 3) {
          clearInterval(id);
          setTimeout(() => done(n), 10);
        }
      }, 1);
    }),
  performance: () => [performance.timeOrigin, Math.abs(performance.now() - Date.now()) < 60_000],
};
