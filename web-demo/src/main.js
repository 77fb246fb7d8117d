// Shows the view that the address names.
import { byId } from './page/dom.js';
import { restartable } from './page/tasks.js';

/** @type {Map<string, () => Promise<{ start(signal: AbortSignal): Promise<void> }>>} */
const VIEWS = new Map([
  ['search', () => import('./search/view.js')],
  ['clusters', () => import('./clusters/view.js')],
  ['graph', () => import('./graph/view.js')],
  ['speed', () => import('./speed/view.js')],
]);

const showView = restartable(async (signal) => {
  const asked = location.hash.slice(1);
  const name = VIEWS.has(asked) ? asked : 'search';
  for (const link of byId('views', HTMLElement).querySelectorAll('a')) {
    link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
  }
  const main = byId('view', HTMLElement);
  main.replaceChildren(byId(`${name}-view`, HTMLTemplateElement).content.cloneNode(true));
  // The controls do nothing until the data has come.
  main.inert = true;
  const view = await VIEWS.get(name)?.();
  signal.throwIfAborted();
  await view?.start(signal);
  main.inert = false;
});

addEventListener('hashchange', showView);
showView();
