/** Where the console is now, if a save from this browser tab has moved the port away from it. */
export const moved = $state<{ link?: URL }>({});
