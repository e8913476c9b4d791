import { api } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { count, plural } from '#lib/format';
import { navigate, to } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';
import { runBatch, summarizeWarming, type BatchResult } from './batch';

interface Running {
  /** As in "Evicting". */
  doing: string;
  settled: number;
  total: number;
  stop: () => void;
}

export interface Report extends Pick<BatchResult<unknown>, 'failed' | 'untried'> {
  summary: string;
}

const capabilities = (number: number) => plural(number, 'capability', 'capabilities');
const also = (number: number, one: string, many: string) =>
  number > 0 ? ` ${count(number)} ${number === 1 ? one : many}.` : '';

/** One action on many capabilities. It goes on while the owner looks at another screen. */
class Bulk {
  running = $state<Running>();
  /** Present when the last action left some undone. */
  report = $state.raw<Report>();

  warm(names: string[]): Promise<void> {
    return this.#run('Warming', 'Warmed', names, api.warm, (answers) => {
      const { fresh, lost, others } = summarizeWarming(answers);
      return (
        also(answers.length - fresh, 'was resident already', 'were resident already') +
        also(others, 'other made way', 'others made way') +
        also(lost, 'of them is out again, for want of slots', 'of them are out again, for want of slots')
      );
    });
  }

  evict(names: string[]): Promise<void> {
    return this.#run('Evicting', 'Evicted', names, api.evict, (answers) =>
      also(
        answers.filter(({ changed }) => !changed).length,
        'was paged out already',
        'were paged out already',
      ),
    );
  }

  /** With `force`, also those that others require. */
  async remove(names: string[], force = false): Promise<void> {
    const published = (await api.publications()).filter(({ capability }) =>
      names.includes(capability),
    ).length;
    const listed =
      names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${count(names.length - 5)} more` : '');
    const consequence =
      `Calls to ${listed} will fail${force ? ', and so will the capabilities that require them' : ''}.` +
      ' The code can be restored from the trash for a while, but grants have to be approved again.' +
      also(
        published,
        'is also unpublished, and its key stops working',
        'are also unpublished, and their keys stop working',
      );
    if (!(await confirm({ title: `Remove ${capabilities(names.length)}?`, consequence, verb: 'Remove' })))
      return;

    // Without force, the last to go was required by the others, so this order needs no second tries.
    const undo = (removed: string[]) => this.#restore(removed.toReversed());
    await this.#run(
      'Removing',
      'Removed',
      names,
      (name) => api.remove(name, force),
      () => '',
      undo,
    );
  }

  #restore(names: string[]): Promise<void> {
    return this.#run(
      'Restoring',
      'Restored',
      names,
      (name) => api.restore({ capability: name }),
      (answers) =>
        also(
          answers.filter(({ status }) => status === 'waiting').length,
          'waits for a grant',
          'wait for a grant',
        ),
    );
  }

  async #run<Result extends object>(
    doing: string,
    did: string,
    names: string[],
    work: (name: string) => Promise<Result>,
    remark: (answers: Result[]) => string,
    undo?: (done: string[]) => unknown,
  ): Promise<void> {
    if (this.running)
      return void toasts.error(`${this.running.doing} is under way. Wait for it, or stop it.`);
    const stopping = new AbortController();
    this.running = { doing, settled: 0, total: names.length, stop: () => stopping.abort() };
    const { running } = this;
    this.report = undefined;
    const { done, failed, untried } = await runBatch(names, work, {
      signal: stopping.signal,
      onprogress: (settled) => (running.settled = settled),
    });
    this.running = undefined;

    const whole = done.length === names.length;
    const changed = done.filter(({ answer }) => !('changed' in answer) || answer.changed).length;
    const summary =
      `${did} ${changed === names.length ? '' : `${count(changed)} of `}${capabilities(names.length)}.` +
      remark(done.map(({ answer }) => answer));
    if (!whole) this.report = { summary, failed, untried };
    const reportInSight = !whole && location.hash === to.capabilities;
    if (!whole && !reportInSight)
      toasts.error(`${summary} The rest are listed under Capabilities.`, {
        label: 'Show',
        run: () => navigate(to.capabilities),
      });
    if (whole || (undo && done.length > 0))
      toasts.success(summary, undo && (() => undo(done.map(({ name }) => name))));
  }
}

export const bulk = new Bulk();
