// Shows the view that the address names.
import { byId, fill } from './page/dom.js';
import { downloading } from './page/failure.js';
import { restartable, unlessAborted } from './page/tasks.js';

/** @type {Record<string, () => Promise<{ start(signal: AbortSignal): Promise<void> }>>} */
const VIEWS = {
  search: () => import('./search/view.js'),
  places: () => import('./places/view.js'),
  table: () => import('./table/view.js'),
  clusters: () => import('./clusters/view.js'),
  graph: () => import('./graph/view.js'),
  speed: () => import('./speed/view.js'),
};

/** @param {AbortSignal} signal */
async function showView(signal) {
  const asked = location.hash.slice(1);
  const name = Object.hasOwn(VIEWS, asked) ? asked : 'search';
  for (const link of byId('views', HTMLElement).querySelectorAll('a')) {
    link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · segdist demo`;
  }
  fill('announcement');
  const main = byId('view', HTMLElement);
  main.replaceChildren(byId(`${name}-view`, HTMLTemplateElement).content.cloneNode(true));
  // The controls do nothing until the data has come.
  main.inert = true;
  const view = await unlessAborted(downloading('This view', VIEWS[name]()), signal);
  await unlessAborted(view.start(signal), signal);
  main.inert = false;
}

// A browser remembers a module that failed to load, so only a reload can try it again.
const navigate = restartable(showView, undefined, { retry: () => location.reload() });
addEventListener('hashchange', navigate);
navigate();
