import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { packData } from './scripts/pack-data.js';

const publicDir = fileURLToPath(new URL('node_modules/.cache/demo-data', import.meta.url));

export default defineConfig({
  base: './',
  publicDir,
  // Vite lists the public folder before any later hook runs.
  plugins: [{ name: 'pack-data', configResolved: () => packData(publicDir) }],
  server: {
    // These give the page shared memory, and so threads. Without them segdist uses one thread.
    headers: { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' },
  },
});
