// For measurements that earlier ones would spoil: warm code, grown memory, another library's garbage.
import { fork } from 'node:child_process';

const TIMEOUT_MS = 600e3;

/**
 * Runs `probe` of probes/<name>.js in a new process.
 * @param {string} name
 * @param {object} input
 * @returns {Promise<any>} what the probe returns
 */
export function inFreshProcess(name, input) {
  const child = fork(new URL('child.js', import.meta.url), [name, JSON.stringify(input)], {
    // Standard output is for the tables.
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    timeout: TIMEOUT_MS,
  });
  return new Promise((resolve, reject) => {
    /** @type {any} */
    let reply;
    child.on('message', (message) => (reply = message));
    child.on('error', reject);
    child.on('close', (code, signal) => {
      if (reply && !reply.error) resolve(reply.result);
      else reject(new Error(reply?.error ?? `${name} ended with ${signal ?? code}`));
    });
  });
}
