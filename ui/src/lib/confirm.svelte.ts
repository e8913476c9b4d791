export interface Question {
  title: string;
  /** What will be lost. */
  consequence: string;
  /** The label of the button that goes ahead. */
  verb: string;
}

export const asking = $state<{ open?: Question & { answer: (yes: boolean) => void } }>({});

/** Asks before something is lost. `ConfirmDialog` draws the question. */
export function confirm(question: Question): Promise<boolean> {
  asking.open?.answer(false);
  return new Promise((resolve) => {
    asking.open = {
      ...question,
      answer(yes) {
        asking.open = undefined;
        resolve(yes);
      },
    };
  });
}
