// Readies a checkout: installs what is missing, here and in the folders named, and builds dist/.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

for (const folder of ['.', ...process.argv.slice(2)]) {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(`${folder}/node_modules/${name}/package.json`))) continue;
  execSync('npm ci --include=dev --no-audit --no-fund', { cwd: folder, stdio: 'inherit' });
}
await import('./build.js');
