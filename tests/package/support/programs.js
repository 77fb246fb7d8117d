// The source of users' programs, which all run `exercise`.
import { exercise, watchNodeWorkers, watchWebWorkers } from '../../browser/support/exercise.js';

export const IMPORTS = "import * as segdist from 'segdist'; import * as sync from 'segdist/sync';";
export const REQUIRES = "const segdist = require('segdist'); const sync = require('segdist/sync');";
export const MIXED = "import * as segdist from 'segdist'; import { sync } from 'requirer';";

export const IN_NODE = `(${exercise})(segdist, sync, (${watchNodeWorkers})(Worker))`;
export const IN_BROWSER = `(${exercise})(segdist, sync, (${watchWebWorkers})())`;

const PRINT = `${IN_NODE}.then((outcome) => console.log(JSON.stringify(outcome)));`;

/** Programs for Node that print the outcome. */
export const nodeModule = (opening) => `import { Worker } from 'node:worker_threads'; ${opening} ${PRINT}`;
export const nodeScript = `const { Worker } = require('node:worker_threads'); ${REQUIRES} ${PRINT}`;

export const page = (script) => `<!doctype html><script type="module" src="${script}"></script>`;
