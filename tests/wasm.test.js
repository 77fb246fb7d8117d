import { spawnSync } from 'node:child_process';

test('the committed wasm was built from the present C', () => {
  const { status, stderr } = spawnSync(process.execPath, ['scripts/stamp.js', '--check'], {
    cwd: new URL('..', import.meta.url),
    encoding: 'utf8',
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
