// An Emscripten library with the functions that the kernels import.
/* global addToLibrary, Module */
addToLibrary({
  read_stream: (stream, first, count, room) => Module.readStream(stream, first, count, room),
});
