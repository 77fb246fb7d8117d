#!/bin/sh
# Makes sure that emcc of version $1 is on PATH, setting it up in the folder $2 if need be.
set -eu
version=$1
folder=$2

if emcc --version 2>/dev/null | head -n 1 | grep -qF " $version"; then exit 0; fi
if ! command -v micromamba >/dev/null; then
  echo "Building the wasm needs Emscripten $version. Put its emcc on PATH (emsdk install $version)," >&2
  echo "or install micromamba, and make will set it up in $folder." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge \
  "emscripten=$version" nodejs=24 clang-tools=21
