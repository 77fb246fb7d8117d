// The build embeds each module of js/wasm/ that is imported.
declare module '*.wasm' {
  const module: import('./engine.js').EmbeddedModule;
  export default module;
}
