import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { installed, project, ROOT_TOOLS, TOOLS } from './support/project.js';

const ts = createRequire(import.meta.url)('typescript');
const load = createRequire(`${installed()}/`);
const fixture = (name) => readFileSync(new URL(`types/${name}`, import.meta.url), 'utf8');

/** TypeScript's view of a project of one file. By default it has neither the DOM's types nor Node's. */
function open(name, source, settings) {
  const folder = project({ [name]: source });
  const file = join(folder, name);
  const defaults = { strict: true, target: 'es2022', module: 'nodenext', lib: ['es2022'], types: [] };
  const { options } = ts.convertCompilerOptionsFromJson({ ...defaults, ...settings }, folder);
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => options,
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => [file],
    getScriptVersion: () => '',
    getScriptSnapshot: (path) => ts.ScriptSnapshot.fromString(ts.sys.readFile(path) ?? ''),
  });
  const host = ts.createCompilerHost(options);
  return {
    errors: () => ts.formatDiagnostics(ts.getPreEmitDiagnostics(service.getProgram()), host),
    completionsAt: (position) =>
      service.getCompletionsAtPosition(file, position).entries.map((each) => each.name),
  };
}

/** What an editor offers at the ‸ in a line of code. */
function completions(line, entry = 'segdist') {
  const source = `import * as segdist from '${entry}'; ${line}`;
  return open('main.mts', source.replace('‸', '')).completionsAt(source.indexOf('‸')).sort();
}

test.each([
  ['an ES module', 'main.mts', {}],
  ['CommonJS', 'main.cts', { module: 'node16' }],
  ['a bundled project', 'main.ts', { module: 'preserve', moduleResolution: 'bundler' }],
  ['a project that ignores exports', 'main.ts', { module: 'commonjs', moduleResolution: 'node10' }],
])('types follow the call in %s', (_, name, settings) => {
  expect(open(name, fixture('usage.ts'), settings).errors()).toBe('');
});

test('the types of the DOM, Node, ndarray and ONNX Runtime fit', () => {
  const { errors } = open('main.ts', fixture('hosts.ts'), {
    module: 'preserve',
    lib: ['esnext', 'dom'],
    types: ['node'],
    typeRoots: [join(ROOT_TOOLS, '@types')],
    paths: { '*': [join(TOOLS, '@types/*'), join(TOOLS, '*')] },
    skipLibCheck: true,
  });
  expect(errors()).toBe('');
});

test.each(['segdist', 'segdist/sync'])('%s declares just what it exports', (entry) => {
  expect(completions('segdist.‸', entry)).toEqual(Object.keys(load(entry)).sort());
});

describe('an editor offers', () => {
  const sync = load('segdist/sync');

  /** The names that an error lists as valid. */
  function namesKnownTo(call) {
    try {
      call();
    } catch ({ message }) {
      return message
        .split(/; expected (?:one of )?/)[1]
        .split(', ')
        .sort();
    }
  }

  test.each([
    "reduce([], '‸')",
    "scatter([], [], '‸')",
    "segment([], [], ['sum', '‸'])",
    "pool(0, 'target', '‸', {})",
  ])('every reducer in %s', (call) => {
    expect(completions(`segdist.${call}`)).toEqual(namesKnownTo(() => sync.reduce([], '?')));
  });

  test.each(["cdist([], [], '‸')", "knn([], [], 1, { metric: '‸' })"])('every metric in %s', (call) => {
    expect(completions(`segdist.${call}`)).toEqual(namesKnownTo(() => sync.pdist([], '?')));
  });

  test.each(
    Object.entries({
      reduce: 2,
      sum: 1,
      mean: 1,
      variance: 1,
      std: 1,
      scatter: 3,
      segment: 3,
      scatterSoftmax: 2,
      gather: 2,
      groups: 1,
      graph: 1,
      mergeGraphs: 1,
      pool: 3,
      broadcast: 2,
      graphSoftmax: 2,
      propagate: 2,
      cdist: 3,
      pdist: 2,
      pairedDistances: 3,
      knn: 3,
      radius: 3,
      knnGraph: 2,
      pointSet: 1,
      upload: 1,
      tensor: 1,
      fromBytes: 1,
      configure: 0,
    }),
  )('the options that %s takes', (verb, position) => {
    const known = namesKnownTo(() => sync[verb](...Array(position), { '?': 0 }));
    // These know `out` only to say why they refuse it.
    const taken = /^(knn|radius)/.test(verb) ? known.filter((name) => name !== 'out') : known;
    expect(completions(`segdist.${verb}(${'0 as any, '.repeat(position)}{ ‸ })`)).toEqual(taken);
  });
});
