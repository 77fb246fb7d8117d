import { execFileSync } from 'node:child_process';

/** The jobs' peers and data take about a gigabyte, so only the suites that use them install them. */
export function installJobs() {
  const cwd = new URL('../..', import.meta.url);
  execFileSync(process.execPath, ['scripts/setup.js', 'bench/jobs'], {
    cwd,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
