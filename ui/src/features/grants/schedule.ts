/** The cron expression of a grant that is for a schedule. */
export const cronOf = (grant: string) => /^SCHEDULE:(.+)/.exec(grant)?.[1];
