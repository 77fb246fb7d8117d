// The command line: runs the suites named, or all of them.
import { parseArgs } from 'node:util';
import { configure } from 'segdist';
import { describeMachine } from './measure/machine.js';

/**
 * @typedef {object} Settings
 * @property {RegExp} only selects cases by label
 * @property {number} seed
 * @property {number} threads
 * @property {boolean} quick tiny sizes, to see that a suite runs
 * @property {string | undefined} browser in which the sweep runs its cases
 * @property {number} cases how many the sweep draws
 * @property {number} maxElements the sweep's largest input or result
 */

const SUITES = ['jobs', 'recall', 'sweep', 'reducers', 'metrics', 'runtime', 'engines', 'peers', 'shapes'];
const USAGE = `npm start -- [suite...] [options]

suites: ${SUITES.join(', ')} (default: all)
  --only REGEX      run the cases whose label matches
  --seed N          for shapes and data (default 1)
  --threads N       default 1; runtime and engines choose their own
  --quick           tiny sizes: checks results, but the times mean nothing
  --browser NAME    run the sweep's cases in chromium or firefox
  --cases N         how many cases the sweep draws (default 350)
  --max-elements N  the sweep's largest input or result (default 1e7, up to 1e8)`;

/**
 * @param {string} problem
 * @returns {never}
 */
function refuse(problem) {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        only: { type: 'string', default: '' },
        seed: { type: 'string', default: '1' },
        threads: { type: 'string', default: '1' },
        quick: { type: 'boolean', default: false },
        browser: { type: 'string' },
        cases: { type: 'string', default: '350' },
        'max-elements': { type: 'string', default: '1e7' },
        help: { type: 'boolean', default: false },
      },
    });
  } catch (error) {
    refuse(/** @type {Error} */ (error).message);
  }
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}

/**
 * @param {'seed' | 'threads' | 'cases' | 'max-elements'} name
 * @param {number} least
 */
function wholeNumber(name, least) {
  const value = Number(values[name]);
  if (Number.isInteger(value) && value >= least) return value;
  refuse(`--${name} is ${values[name]}, but must be a whole number of at least ${least}`);
}

for (const name of positionals) if (!SUITES.includes(name)) refuse(`There is no suite named ${name}`);

/** @type {Settings} */
const settings = {
  only: new RegExp(values.only),
  seed: wholeNumber('seed', 0),
  threads: wholeNumber('threads', 1),
  quick: values.quick,
  browser: values.browser,
  cases: wholeNumber('cases', 1),
  maxElements: wholeNumber('max-elements', 1000),
};

console.log(`${describeMachine()}; seed ${settings.seed}, ${settings.threads} thread(s)`);
for (const name of positionals.length ? positionals : SUITES) {
  configure({ threads: settings.threads });
  console.log(`\n## ${name}`);
  const { run } = await import(`./suites/${name}.js`);
  await run(settings);
}
