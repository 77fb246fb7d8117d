import { parentPort, workerData } from 'node:worker_threads';
import { work } from '../runtime/worker.js';

work(workerData, () => parentPort?.postMessage(false));
