// A static server on the loopback interface.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/** Serves a folder, and an empty page at `/`. `posted` is the JSON that a page first POSTs. */
export async function serve(folder, headers) {
  let receive;
  const posted = new Promise((resolve) => (receive = resolve));
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') receive(await json(request));
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    const body =
      pathname === '/' ? '<!doctype html>' : await readFile(join(folder, pathname)).catch(() => null);
    response.writeHead(body ? 200 : 404, {
      ...headers,
      'Content-Type': TYPES[extname(pathname)] ?? 'text/html',
    });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    posted,
    close: () => server.close().closeAllConnections(),
  };
}
