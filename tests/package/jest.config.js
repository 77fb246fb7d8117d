export default {
  testMatch: ['<rootDir>/*.test.js'],
  globalSetup: '<rootDir>/support/install.js',
  globalTeardown: '<rootDir>/support/remove.js',
  transform: {},
  testTimeout: 300000,
};
