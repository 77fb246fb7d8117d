import { availableParallelism, cpus, totalmem } from 'node:os';

/** The hardware and the engine, in one line. */
export function describeMachine() {
  const hardware = `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores`;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}, ${memory}, ${process.platform} ${process.arch}, Node ${process.version}`;
}
