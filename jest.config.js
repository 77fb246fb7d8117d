export default {
  testMatch: ['<rootDir>/tests/**/*.test.js'],
  // These are slow, and have their own tools: `npm run test:package`.
  testPathIgnorePatterns: ['<rootDir>/tests/package/'],
  roots: ['<rootDir>/tests'],
  transform: {},
  testTimeout: 120000,
};
