import { Failure } from '#api/failure';

/** What became of each name. */
export interface BatchResult<Result> {
  done: { name: string; answer: Result }[];
  failed: { name: string; failure: Failure }[];
  /** The owner stopped it, or the connection was lost, before their turn. */
  untried: string[];
}

interface BatchOptions {
  signal: AbortSignal;
  /** How many are settled. */
  onprogress: (count: number) => void;
}

/**
 * Does `work` for each name in turn. One that a dependency stands in the way of is tried again once more are done,
 * so that a capability and its dependents are removed, or restored, in any order.
 */
export async function runBatch<Result>(
  names: string[],
  work: (name: string) => Promise<Result>,
  { signal, onprogress }: BatchOptions,
): Promise<BatchResult<Result>> {
  const done: BatchResult<Result>['done'] = [];
  const failed: BatchResult<Result>['failed'] = [];
  for (let waiting = names; ;) {
    const doneBefore = done.length;
    const blocked: typeof failed = [];
    let lost = false;
    for (const [index, name] of waiting.entries()) {
      if (signal.aborted || lost)
        return { done, failed: [...failed, ...blocked], untried: waiting.slice(index) };
      try {
        done.push({ name, answer: await work(name) });
      } catch (thrown) {
        const failure = Failure.from(thrown);
        const isBlocked = failure.code === 'in_use' || failure.code === 'missing_dependency';
        (isBlocked ? blocked : failed).push({ name, failure });
        lost = failure.code === undefined || failure.code === 'unauthorized';
      }
      onprogress(done.length + failed.length);
    }
    if (done.length === doneBefore || blocked.length === 0)
      return { done, failed: [...failed, ...blocked], untried: [] };
    waiting = blocked.map(({ name }) => name);
  }
}

/** Of a row of page-ins: how many took a slot, how many a later one evicted again, and how many others left. */
export function summarizeWarming(
  answers: { capability: string; changed: boolean; evicted?: string | null }[],
) {
  const out = new Set<string>();
  for (const { capability, evicted } of answers) {
    out.delete(capability);
    if (evicted) out.add(evicted);
  }
  const lost = answers.filter(({ capability }) => out.has(capability)).length;
  return { fresh: answers.filter(({ changed }) => changed).length, lost, others: out.size - lost };
}
