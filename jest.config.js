export default {
  testMatch: ['<rootDir>/tests/**/*.test.js'],
  transform: {},
  testTimeout: 120000,
};
