import { pathToFileURL } from 'node:url';
import { expected } from '../browser/support/exercise.js';
import { IMPORTS, nodeModule, nodeScript } from './support/programs.js';
import { CHECKOUT, node, project, run } from './support/project.js';

test('installed from a git URL, the last commit builds itself and runs by import and require', async () => {
  const folder = project({ 'main.mjs': nodeModule(IMPORTS), 'main.cjs': nodeScript });
  const commit = (await run(CHECKOUT, 'git', 'rev-parse', 'HEAD')).trim();
  const url = `git+${pathToFileURL(CHECKOUT)}#${commit}`;
  await run(folder, 'npm', 'install', '--allow-git=all', '--prefer-offline', url);
  expect(await node(folder, '--print', "JSON.stringify(require.resolve('segdist'))")).toContain(folder);
  expect(await node(folder, 'main.mjs')).toEqual(expected(2));
  expect(await node(folder, 'main.cjs')).toEqual(expected(2));
});
