import { act, api, type SearchView } from '#api';

export const turnMeaning = (on: boolean) => act(() => api.editConfig({ 'search.meaning': on }));

/** What the state of search by meaning comes to, for the owner. */
export function effectOf({ meaning, indexed, capabilities }: SearchView): string {
  if (meaning.state === 'off')
    return 'Agents find capabilities by their words. With this on, “where is my delivery” finds parcel-track too. It downloads a model of about 90 MB, which runs on this machine.';
  if (meaning.state !== 'ready') return 'Search goes by words until the model runs.';
  const read = `It has read ${indexed.toLocaleString()} of ${capabilities.toLocaleString()} capabilities.`;
  return indexed < capabilities ? `${read} The rest are found by their words meanwhile.` : read;
}
