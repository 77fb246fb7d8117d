// Runs the tests of the kernels on the sources in js/, with the stand-ins from this folder.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { entryFiles } from '../../scripts/package/entries.js';

const rootDir = fileURLToPath(new URL('../..', import.meta.url));

for (const [name, text] of entryFiles('../../js')) {
  const path = `${rootDir}/build/sanitize/${name}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** These need workers, another process, the true allocator or more memory than the sanitizers have. */
const UNFIT = [
  'tests/(browser|build|hosts|large|package|python|runtime)/',
  'tests/manual',
  '/jsdom.test',
  '/examples.test',
  'tests/tensor/(inputs|tensor)',
  'tests/reduce/long',
  'tests/(accumulate|store)/memory',
];

const project = (displayName, folders, RELAXED_SIMD) => ({
  displayName,
  rootDir,
  roots: ['<rootDir>/tests'],
  testMatch: [`<rootDir>/tests/${folders}/*.test.js`],
  testPathIgnorePatterns: UNFIT,
  transform: {},
  globals: { RELAXED_SIMD },
  moduleNameMapper: {
    '^segdist$': '<rootDir>/build/sanitize/index.js',
    '^segdist/sync$': '<rootDir>/build/sanitize/sync.js',
    'dist/bundlers/node/(index|sync)\\.js$': '<rootDir>/build/sanitize/$1.js',
    'dist/bundlers/node/(.*)$': '<rootDir>/js/$1',
    '^#embedded$|\\.wasm$': '<rootDir>/tests/sanitize/embedded.js',
    '^\\.+/(?:runtime/|engine/)?(engine|heap)\\.js$': '<rootDir>/tests/sanitize/$1.js',
  },
});

export default {
  rootDir,
  testTimeout: 600000,
  projects: [
    project('sanitized', '**', false),
    project('sanitized, relaxed SIMD', '{distance,search,store,layers}', true),
  ],
};
