import { parentPort, workerData } from 'node:worker_threads';
import { work } from './worker.js';

const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);
const takeModule = work(
  workerData,
  () => port.postMessage(false),
  () => port.close(),
);
port.on('message', takeModule);
