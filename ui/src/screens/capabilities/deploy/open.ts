import { act } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { navigate, pathSegments, to } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';
import { fromRequest } from '../../../features/capabilities/draft';
import { FILE_TYPES, withFile } from './file';
import { editOf, newCapability } from './session.svelte';

/** Puts a file into the editor that is on screen, or else into a new capability. It deploys nothing. */
export const openFile = (file: File) =>
  act(async () => {
    const [, name = '', tab] = pathSegments();
    const edit = tab === 'edit' && editOf(name).origin.base > 0 ? editOf(name) : undefined;
    const session = edit ?? newCapability;
    // A new capability takes nothing from what was there before, least of all its name.
    const draft = await withFile(edit?.draft ?? fromRequest({ agent: session.draft.agent }), file);

    const question = {
      title: 'Replace what is in the editor?',
      consequence: 'You have made changes there, and have not deployed them.',
      verb: 'Replace',
    };
    if (session.edited && !(await confirm(question))) return;
    session.draft = edit ? { ...draft, name: edit.draft.name, agent: edit.draft.agent } : draft;
    session.action.failure = undefined;
    if (!edit) navigate(to.deploy);
    toasts.success(`Opened ${file.name}. Look it over, then press Deploy.`);
  });

export function chooseFile(): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', accept: FILE_TYPES });
  input.addEventListener('change', () => void (input.files?.[0] && openFile(input.files[0])));
  input.click();
}
