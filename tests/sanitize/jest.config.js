// Runs the tests of the kernels on the sources in js/, with the stand-ins from this folder.
import { fileURLToPath } from 'node:url';

const rootDir = fileURLToPath(new URL('../..', import.meta.url));

const project = (displayName, files, RELAXED_SIMD) => ({
  displayName,
  rootDir,
  testMatch: files.map((name) => `<rootDir>/tests/${name}.test.js`),
  transform: {},
  globals: { RELAXED_SIMD },
  moduleNameMapper: {
    '^segdist$': '<rootDir>/js/index.js',
    '^segdist/sync$': '<rootDir>/js/sync.js',
    '^#embedded$': '<rootDir>/tests/sanitize/embedded.js',
    '^\\.+/(?:runtime/)?(engine|heap)\\.js$': '<rootDir>/tests/sanitize/$1.js',
  },
});

const REDUCTIONS = ['reduce', 'segment', 'graph', 'tails', 'runs', 'lone', 'uncached', 'accuracy'];
const DISTANCES = ['distance', 'search', 'screen', 'point-set'];

export default {
  rootDir,
  testTimeout: 600000,
  projects: [
    project('sanitized', ['conformance', ...REDUCTIONS, ...DISTANCES], false),
    project('sanitized, relaxed SIMD', ['screen', 'distance'], true),
  ],
};
