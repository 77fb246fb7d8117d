// Starts three workers on this machine, runs both flows, and prints their results.
import { fork } from 'node:child_process';
import { someQueries } from './data.js';
import { neighbours, statistics } from './flows.js';

const workers = Array.from({ length: 3 }, () => fork(new URL('worker.js', import.meta.url)));
try {
  console.table(await statistics());
  console.log('The five nearest points to each query:');
  console.table((await neighbours(someQueries(), 5)).indices);
} finally {
  for (const worker of workers) worker.kill();
}
