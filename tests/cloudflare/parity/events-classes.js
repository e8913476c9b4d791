import { after, attempt, each } from './kit/index.js';

const pick = (value, names) => names.split(' ').map((name) => value[name]);
const STATE = 'eventPhase isTrusted returnValue cancelBubble defaultPrevented timeStamp';

export default {
  event: () => [
    pick(
      new Event('a', { bubbles: 1 }),
      `type bubbles cancelable composed target currentTarget srcElement ${STATE}`,
    ),
    Event.AT_TARGET,
    new Event('a').BUBBLING_PHASE,
  ],
  withoutType: () => each([Event, CustomEvent], (Type) => new Type().type),
  asJson: () => [new Event('a'), new CustomEvent('a', { detail: 1 })],
  duringDispatch: () => {
    const [target, event, seen] = [new EventTarget(), new Event('a'), []];
    const look = () =>
      seen.push(
        pick(event, STATE),
        event.composedPath().length,
        event.currentTarget === target,
        event.srcElement === target,
      );
    target.addEventListener('a', () => (event.stopPropagation(), look()));
    target.dispatchEvent(event);
    look();
    return seen;
  },
  dispatchedAgain: async () => {
    const [target, event] = [new EventTarget(), new Event('a')];
    let inner;
    target.addEventListener('a', () => (inner = attempt(() => target.dispatchEvent(event))), { once: true });
    return [target.dispatchEvent(event), await inner, target.dispatchEvent(event)];
  },
  notAnEvent: () => new EventTarget().dispatchEvent({ type: 'a' }),
  listenerKinds: () =>
    each([null, undefined, 5, {}], (listener) => new EventTarget().addEventListener('a', listener)),
  listenerOptions: () =>
    each([true, false, { capture: true }, { passive: true }], (options) =>
      new EventTarget().addEventListener('a', () => 1, options),
    ),
  listenerThrows: () =>
    after(new EventTarget(), (target) => target.addEventListener('a', () => JSON.parse(''))).dispatchEvent(
      new Event('a'),
    ),
  listenerThis: () => {
    const [target, seen] = [new EventTarget(), []];
    target.addEventListener('a', function () {
      seen.push(this === target);
    });
    target.dispatchEvent(new Event('a'));
    return seen;
  },
  handlerProperty: () => {
    const seen = [];
    Object.assign(new EventTarget(), { ona: () => seen.push(1) }).dispatchEvent(new Event('a'));
    return seen;
  },
  subclasses: () => {
    class Ping extends Event {
      count = 1;
    }
    const [bus, seen] = [new (class extends EventTarget {})(), []];
    bus.addEventListener('ping', (event) => (seen.push(event.count), event.stopImmediatePropagation()));
    bus.addEventListener('ping', () => seen.push('late'));
    bus.dispatchEvent(new Ping('ping'));
    return seen;
  },
  abortIsTrusted: () => {
    const [controller, seen] = [new AbortController(), []];
    controller.signal.addEventListener('abort', (event) => seen.push(event.isTrusted));
    controller.abort();
    return seen;
  },
  custom: () =>
    each([undefined, { detail: { a: 1 }, cancelable: true }], (init) =>
      pick(new CustomEvent('a', init), 'detail cancelable'),
    ),
  error: () =>
    each([undefined, { message: 'm', filename: 'f', lineno: 1, colno: 2, error: 3 }], (init) =>
      pick(new ErrorEvent('a', init), 'message filename lineno colno error'),
    ),
  message: () =>
    each([undefined, {}, { data: [1], origin: 'o', lastEventId: 'i' }], (init) =>
      pick(new MessageEvent('a', init), 'data origin lastEventId source ports'),
    ),
  close: () =>
    each([undefined, { code: 1000, reason: 'r', wasClean: true }], (init) =>
      pick(new CloseEvent('a', init), 'code reason wasClean'),
    ),
  onTheGlobalObject: () => {
    const seen = [];
    const listener = (event) => seen.push(event.type, event.target === globalThis);
    addEventListener('a', listener);
    self.dispatchEvent(new Event('a'));
    removeEventListener('a', listener);
    dispatchEvent(new Event('a'));
    return seen;
  },
  reportError: () => {
    const seen = [];
    addEventListener('error', (event) => (seen.push(event.message, event.error), event.preventDefault()), {
      once: true,
    });
    reportError(new RangeError('why'));
    return seen;
  },
  unhandledRejection: async () => {
    const seen = [];
    addEventListener('unhandledrejection', (event) => seen.push(event.reason), { once: true });
    Promise.reject('why');
    await scheduler.wait(5);
    return seen;
  },
  channel: async () => {
    const { port1, port2 } = new MessageChannel();
    const [sent, seen] = [{ a: new Set([1]) }, []];
    port1.postMessage(sent);
    port2.onmessage = (event) => seen.push(event.data, event.data === sent, event instanceof MessageEvent);
    port1.postMessage(2);
    seen.push('sent');
    await scheduler.wait(5);
    port1.close();
    port1.postMessage(3);
    await scheduler.wait(5);
    return seen;
  },
  channelListener: async () => {
    const { port1, port2 } = new MessageChannel();
    const seen = [];
    port2.addEventListener('message', (event) => seen.push(event.data));
    port2.addEventListener('close', () => seen.push('closed'));
    port1.postMessage(1);
    await scheduler.wait(5);
    seen.push('starting');
    port2.start();
    await scheduler.wait(5);
    port1.close();
    await scheduler.wait(5);
    return seen;
  },
  channelRefusals: () =>
    each([() => new MessagePort(), () => new MessageChannel().port1.postMessage(() => 1)], (step) => step()),
};
