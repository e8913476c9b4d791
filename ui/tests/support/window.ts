import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Builder, By, Key, type WebDriver, type WebElement } from 'selenium-webdriver';
import { expect, onTestFinished } from 'vitest';
import { Home } from './home';
import { eventually, PATIENCE_MS, start, takePort, WINDOW } from './processes';
import { clipboard } from './screen';

/** The real window, used as its owner would: by the names of things, and waiting for what should appear. */
export class Window {
  private constructor(
    readonly driver: WebDriver,
    /** Those of the driver, the app and its webview. */
    readonly processes: () => number[],
  ) {}

  static async open(home: Pick<Home, 'env'>): Promise<Window> {
    const { port, server } = await takePort();
    await once(server.close(), 'close');
    const env = { ...home.env, TAURI_WEBVIEW_AUTOMATION: 'true' };
    const { survivors } = start('WebKitWebDriver', [`--port=${port}`], env);
    const url = `http://127.0.0.1:${port}`;
    await eventually(() => fetch(`${url}/status`));

    const driver = await new Builder()
      .disableEnvironmentOverrides()
      .usingServer(url)
      .withCapabilities({ browserName: 'wry', 'webkitgtk:browserOptions': { binary: WINDOW } })
      .build();
    await driver.manage().setTimeouts({ script: PATIENCE_MS });
    onTestFinished(async ({ task }) => {
      if (task.result?.state !== 'fail') return;
      // A window that is minimised never gives one.
      const picture = await Promise.race([driver.takeScreenshot().catch(() => ''), sleep(30_000, '')]);
      if (!picture) return;
      mkdirSync('test-results', { recursive: true });
      writeFileSync(`test-results/${task.name.replace(/\W+/g, '-')}.png`, picture, 'base64');
    });
    return new Window(driver, survivors);
  }

  /** Their names, without the counts beside them. */
  async screens(): Promise<string[]> {
    const links = await this.driver.findElements(By.css('nav[aria-label=Screens] a'));
    return Promise.all(links.map(async (link) => (await link.getText()).replace(/\s*\d*$/, '')));
  }

  async goTo(screen: string): Promise<void> {
    await this.#click(`//nav[@aria-label="Screens"]//a[contains(., "${screen}")]`);
    await this.shows('h1', screen);
  }

  /** Clicks the button, link or radio button of that name. An open dialog hides the others. */
  click(name: string): Promise<void> {
    const named = `@aria-label="${name}" or (not(@aria-label) and normalize-space()="${name}")`;
    return this.#click(`//*[self::button or self::a or self::input or self::label[input]][${named}]`);
  }

  async fill(label: string, text: string): Promise<void> {
    await (await this.#find(`//input[${labelled(label)}]`)).sendKeys(text);
  }

  async choose(label: string, option: string): Promise<void> {
    await (await this.#find(`//select[${labelled(label)}]/option[.="${option}"]`)).click();
  }

  /** Replaces what is in an editor, key by key. */
  async write(label: string, text: string): Promise<void> {
    const editor = await this.#find(`//*[@role="textbox" and @aria-label="${label}"]`);
    await editor.click();
    await this.driver.actions().keyDown(Key.CONTROL).sendKeys('a').keyUp(Key.CONTROL).perform();
    await this.driver.actions().sendKeys(Key.BACK_SPACE, text.replaceAll('\n', Key.RETURN)).perform();
  }

  async press(key: string, held?: string): Promise<void> {
    const actions = this.driver.actions();
    await (held ? actions.keyDown(held).sendKeys(key).keyUp(held) : actions.sendKeys(key)).perform();
  }

  /** The text of everything that matches, with each run of white space as one space. */
  text(selector: string): Promise<string> {
    return this.driver.executeScript(
      (wanted: string) =>
        [...document.querySelectorAll<HTMLElement>(wanted)]
          .map((found) => found.innerText)
          .join(' ')
          .replace(/\s+/g, ' ')
          .trim(),
      selector,
    );
  }

  /** Undefined if nothing matches. */
  async style(selector: string, property: string): Promise<string | undefined> {
    const [element] = await this.driver.findElements(By.css(selector));
    return element?.getCssValue(property);
  }

  async shows(selector: string, expected: string | RegExp): Promise<void> {
    await expect.poll(() => this.text(selector), { message: `the text of ${selector}` }).toMatch(expected);
  }

  async lacks(selector: string): Promise<void> {
    await expect
      .poll(() => this.driver.findElements(By.css(selector)), { message: selector })
      .toHaveLength(0);
  }

  /** Clicks a copy button, and returns what another program then finds on the clipboard. */
  async copy(what: string): Promise<string> {
    await this.click(`Copy ${what}`);
    await this.shows(`[aria-label="Copy ${what}"] + [role=status]`, 'Copied');
    return clipboard();
  }

  #click(path: string): Promise<void> {
    return eventually(async () => {
      const element = await this.#findNow(`${path}[not(@disabled or @aria-busy="true")]`);
      await this.#requireAtRest(element);
      await element.click();
    });
  }

  /** A click goes to a place, so it would miss what is still being pushed about as the screen fills. */
  async #requireAtRest(element: WebElement): Promise<void> {
    const before = await element.getRect();
    await this.driver.executeAsyncScript((done: () => void) => {
      requestAnimationFrame(() => requestAnimationFrame(done));
    });
    expect(await element.getRect()).toEqual(before);
  }

  #find(path: string): Promise<WebElement> {
    return eventually(() => this.#findNow(path));
  }

  async #findNow(path: string): Promise<WebElement> {
    const [element] = await this.driver.findElements(By.xpath(`${path}[ancestor::dialog or not(//dialog)]`));
    if (!element) throw new Error(`Nothing on screen matches ${path}`);
    return element;
  }
}

function labelled(label: string): string {
  return `@aria-label="${label}" or @id=//label[normalize-space()="${label}"]/@for`;
}

export async function openConsole(): Promise<{ home: Home; window: Window }> {
  const home = new Home();
  return { home, window: await Window.open(home) };
}

/** The selector of a card, by its title. */
export const card = (title: string) => `section[aria-label="${title}"]`;
