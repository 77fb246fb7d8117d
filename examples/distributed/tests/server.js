// A server of the test's own, on the loopback interface, which writes nothing to disk.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

const HOST = '127.0.0.1';

async function freePort() {
  const probe = createServer().listen(0, HOST);
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

export async function startServer() {
  const port = await freePort();
  const program = process.env.REDIS_SERVER ?? 'redis-server';
  const server = spawn(program, ['--bind', HOST, '--port', String(port), '--save', '']);
  await new Promise((resolve, reject) => {
    let log = '';
    server.stdout.on('data', (text) => (log += text).includes('Ready to accept') && resolve());
    server.on('error', reject);
    server.on('exit', () => reject(new Error(`${program} stopped:\n${log}`)));
  });
  return { url: `redis://${HOST}:${port}`, stop: () => server.kill() };
}
