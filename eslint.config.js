import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';

export default defineConfig([
  globalIgnores(['**/dist/', 'build/', 'js/wasm/', '.toolchain/']),
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-unused-vars': ['error', { ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
    },
  },
  // The library sees only what every host has; js/host/ supplies the rest.
  { files: ['js/**'], languageOptions: { globals: globals['shared-node-browser'] } },
  { ignores: ['js/**'], languageOptions: { globals: globals.node } },
  { files: ['**/*.test.{js,cjs}', 'tests/**'], languageOptions: { globals: globals.jest } },
  {
    files: ['js/*/browser*.js', 'tests/browser/**', 'tests/package/**', 'web-demo/**', 'bench/**'],
    languageOptions: { globals: globals.browser },
  },
]);
