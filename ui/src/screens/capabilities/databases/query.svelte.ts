import { Action, api, Failure, kept, type DatabaseName, type Kept, type SqlAnswer } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { storeName } from '../../../features/capabilities/names';

export type QueryResult = SqlAnswer & { wrote: boolean };

/** The SQL that the owner has typed for one database, and what it last gave. */
export class QuerySession {
  readonly typed: Kept<{ sql: string }>;
  result = $state.raw<QueryResult>();
  readonly action = new Action();
  readonly #database: DatabaseName;

  constructor(database: DatabaseName) {
    this.#database = database;
    this.typed = kept(`sql/${storeName(database.agent, database.database)}`, { sql: '' });
  }

  /** It is busy while the owner is being asked too, so a second press does nothing. */
  async run(): Promise<void> {
    const { sql } = this.typed.value;
    if (!sql.trim()) return;
    await this.action.run(async () => {
      try {
        this.result = { ...(await api.readSql(this.#database, sql)), wrote: false };
      } catch (thrown) {
        this.result = undefined;
        if (Failure.from(thrown).field !== 'write') throw thrown;
        if (await this.#confirmWrite()) await this.#write(sql);
      }
    });
  }

  #confirmWrite(): Promise<boolean> {
    const { agent, database } = this.#database;
    return confirm({
      title: `Change ${storeName(agent, database)}?`,
      consequence: `This SQL writes to the database, so it has not been run yet. Capabilities see the change at once, and it cannot be undone.`,
      verb: 'Run and change',
    });
  }

  async #write(sql: string): Promise<void> {
    try {
      this.result = { ...(await api.writeSql(this.#database, sql)), wrote: true };
    } catch (thrown) {
      const { code, message } = Failure.from(thrown);
      if (code) throw thrown;
      throw new Failure(
        `No answer came, so look at the data before you run it again: it may have run. (${message})`,
      );
    }
  }
}
