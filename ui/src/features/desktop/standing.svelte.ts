import { connection, type Desktop, type Standing } from '#api';

/** How the shell stands, read again with each new connection, since that may be to another runtime. */
export function useStanding(desktop: () => Desktop): { readonly value: Standing | undefined } {
  let value = $state.raw<Standing>();
  $effect(() => {
    if (connection.state.is !== 'live') return;
    void desktop()
      .standing()
      .then((standing) => (value = standing));
  });
  return {
    get value() {
      return value;
    },
  };
}
