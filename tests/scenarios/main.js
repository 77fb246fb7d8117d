// The process that `runScenario` starts. It never calls exit, so it ends only if nothing keeps it alive.
const [module, name, args] = process.argv.slice(2);
const scenarios = await import(`./${module}.js`);
console.log(JSON.stringify(await scenarios[name](...JSON.parse(args))));
