export default {
  testMatch: ['<rootDir>/tests/**/*.test.js'],
  // These are slow or need other tools. Each has a script in package.json.
  testPathIgnorePatterns: ['<rootDir>/tests/(large|package|python)/'],
  roots: ['<rootDir>/tests'],
  transform: {},
  testTimeout: 120000,
};
