// Serves the benchmark page on the loopback interface, and waits for its figures.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const ROOT = new URL('../../', import.meta.url);
const SERVED = /^\/(bench|dist)(\/[\w-]+)+\.(js|html)$/;
const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/**
 * @param {object} input for the page's probe
 * @param {boolean} isolated whether the page may share memory with workers
 */
export async function servePage(input, isolated) {
  const server = createServer(async (request, response) => {
    const path = request.url ?? '';
    if (isolated) response.setHeaders(new Headers(ISOLATION));
    try {
      if (path === '/input') {
        response.write(JSON.stringify(input));
      } else if (path === '/reply') {
        server.emit('reply', await json(request));
      } else if (SERVED.test(path)) {
        const body = await readFile(new URL(`.${path}`, ROOT));
        response
          .setHeader('Content-Type', path.endsWith('.js') ? 'text/javascript' : 'text/html')
          .write(body);
      } else {
        response.statusCode = 404;
      }
    } catch {
      response.statusCode = 500;
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    url: new URL(`http://127.0.0.1:${port}/bench/browser/page.html`),
    reply: once(server, 'reply').then(([reply]) => reply),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
