import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

/** Fails if axe finds a serious or critical violation in what is on screen, in light or in dark. */
export async function expectAccessible(page: Page): Promise<void> {
  await expect(page.getByRole('status', { name: /^Loading / })).toHaveCount(0);
  const found: string[] = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // The console has no frames, so axe needs no second page to gather their results.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
    // Only colours differ between the two.
    if (colorScheme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block']);
    for (const { id, impact, nodes } of (await axe.analyze()).violations) {
      if (impact !== 'serious' && impact !== 'critical') continue;
      found.push(...nodes.map((node) => `${colorScheme}: ${id}: ${node.html}\n${node.failureSummary ?? ''}`));
    }
  }
  expect(found).toEqual([]);
}
