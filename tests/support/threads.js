import { configure, info } from 'segdist/sync';

/** What `compute` gives, or resolves to, while the library has `threads` threads. */
export async function withThreads(threads, compute) {
  const before = info().threads;
  configure({ threads });
  try {
    return await compute();
  } finally {
    configure({ threads: before });
  }
}
