import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Message, sessionBus, Variant, type MessageBus } from '@jellybrick/dbus-next';
import { expect, onTestFinished } from 'vitest';
import type { Home } from './home';
import { eventually, start } from './processes';

const WATCHER = 'org.kde.StatusNotifierWatcher';
const PROPERTIES = 'org.freedesktop.DBus.Properties';
const MENU = 'com.canonical.dbusmenu';

/** A menu's item as D-Bus has it: its id, its properties, and its own items. */
type Layout = [number, Record<string, Variant | undefined>, Variant<Layout>[]];

/** The session bus that a home's programs are given, on which the test plays the desktop's services. */
export class Desktop {
  /** The text of each notification so far. */
  readonly notifications: string[] = [];
  #icon: { destination: string; path: string } | undefined;

  private constructor(private readonly bus: MessageBus) {}

  /** It has notifications, and nothing else until that is added. Nothing starts on it by itself. */
  static async of(home: Home): Promise<Desktop> {
    const config = join(home.path, 'bus.conf');
    const rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
    writeFileSync(
      config,
      `<busconfig><listen>${home.bus}</listen><policy context="default">${rules}</policy></busconfig>`,
    );
    const daemon = start('dbus-daemon', [`--config-file=${config}`, '--nofork', '--print-address'], home.env);
    await expect.poll(daemon.output).toContain('unix:');

    const desktop = new Desktop(sessionBus({ busAddress: home.bus }));
    onTestFinished(() => desktop.bus.disconnect());
    await desktop.#serve('org.freedesktop.Notifications', (call) => {
      if (call.member !== 'Notify') return Message.newMethodReturn(call, 'as', [['body', 'body-markup']]);
      return Message.newMethodReturn(call, 'u', [desktop.notifications.push(String(call.body[4]))]);
    });
    return desktop;
  }

  static async withTray(home: Home): Promise<Desktop> {
    const desktop = await Desktop.of(home);
    await desktop.addTray();
    return desktop;
  }

  addTray(): Promise<void> {
    const properties = { IsStatusNotifierHostRegistered: new Variant('b', true) };
    return this.#serve(WATCHER, (call) => {
      if (call.member === 'GetAll') return Message.newMethodReturn(call, 'a{sv}', [properties]);
      if (call.member === 'Get') return Message.newMethodReturn(call, 'v', Object.values(properties));
      this.#icon = { destination: call.sender, path: String(call.body[0]) };
      return Message.newMethodReturn(call);
    });
  }

  async removeTray(): Promise<void> {
    await this.bus.releaseName(WATCHER);
  }

  /** A keychain that leaves every call unanswered until it is told to refuse them. */
  async addSilentKeychain(): Promise<{ asked: () => boolean; refuse: () => void }> {
    const calls: Message[] = [];
    let refuses = false;
    const refusal = (call: Message) => Message.newError(call, 'org.freedesktop.DBus.Error.Failed', 'Broken');
    await this.#serve('org.freedesktop.secrets', (call) => (refuses ? refusal(call) : void calls.push(call)));
    return {
      asked: () => calls.length > 0,
      refuse: () => {
        refuses = true;
        for (const call of calls) this.bus.send(refusal(call));
      },
    };
  }

  /** The labels of the tray's menu, joined by ` | `. */
  async menuShows(expected: string | RegExp): Promise<void> {
    const labels = async () => (await this.#items()).map(({ label }) => label).join(' | ');
    await expect.poll(labels, { message: "the tray's menu" }).toMatch(expected);
  }

  choose(label: string): Promise<void> {
    return eventually(async () => {
      const item = (await this.#items()).find((item) => item.label === label && item.enabled);
      if (!item) throw new Error(`The tray's menu has no "${label}"`);
      await this.#askMenu('Event', 'isvu', [item.id, 'clicked', new Variant('i', 0), 0]);
    });
  }

  /** The file of the picture in the tray. */
  async picture(): Promise<string> {
    return join(await this.#property('IconThemePath'), `${await this.#property('IconName')}.png`);
  }

  async #items(): Promise<{ id: number; label: string; enabled: boolean }[]> {
    const [, [, , items]] = (await this.#askMenu('GetLayout', 'iias', [0, -1, []])) as [number, Layout];
    return items.flatMap(({ value: [id, { label, enabled }] }) =>
      label?.value && typeof label.value === 'string'
        ? [{ id, label: label.value, enabled: enabled?.value !== false }]
        : [],
    );
  }

  async #askMenu(member: string, signature: string, body: unknown[]): Promise<unknown[]> {
    const path = await this.#property('Menu');
    const reply = await this.bus.call(
      new Message({ ...this.#icon, path, interface: MENU, member, signature, body }),
    );
    return reply?.body ?? [];
  }

  async #property(name: string): Promise<string> {
    if (!this.#icon) throw new Error('There is no icon in the tray');
    const body = ['org.kde.StatusNotifierItem', name];
    const reply = await this.bus.call(
      new Message({ ...this.#icon, interface: PROPERTIES, member: 'Get', signature: 'ss', body }),
    );
    return (reply?.body[0] as Variant<string>).value;
  }

  /** Calls are told apart by their path, since a client may send them to the connection's own name. */
  async #serve(name: string, answer: (call: Message) => Message | undefined): Promise<void> {
    const last = name.slice(name.lastIndexOf('.') + 1);
    this.bus.addMethodHandler((call) => {
      if (!call.path.includes(`/${last}`)) return false;
      const reply = answer(call);
      if (reply) this.bus.send(reply);
      return true;
    });
    await this.bus.requestName(name);
  }
}
