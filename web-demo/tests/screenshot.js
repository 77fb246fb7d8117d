// Retakes docs/demo.png. It shows a measured time, so run it on an idle machine.
import { fileURLToPath } from 'node:url';
import { launchBrowser, serve } from './support/site.js';
import { shows, visit } from './support/visit.js';

const path = fileURLToPath(new URL('../../docs/demo.png', import.meta.url));
const [browser, host] = await Promise.all([launchBrowser(), serve({ isolated: true })]);
try {
  await visit(browser, host.url, { viewport: { width: 1360, height: 600 } }, async (page) => {
    // Writing the digit runs many searches, so the time shown is not that of a first, cold one.
    await page.getByLabel('Write a 5').click();
    await page.mouse.move(0, 0);
    await page.waitForTimeout(3000);
    await shows(page, '#guess', /5/);
    await page.screenshot({ path, fullPage: true });
  });
} finally {
  await Promise.all([browser.close(), host.close()]);
}
