// The other end of inFreshProcess.
const [name, input] = process.argv.slice(2);
let reply;
try {
  const { probe } = await import(`../probes/${name}.js`);
  reply = { result: await probe(JSON.parse(input)) };
} catch (error) {
  reply = { error: String(error) };
}
// Some peers leave threads running.
process.send?.(reply, () => process.exit(0));
