#!/bin/sh
# Sets up Emscripten of version $1, and the tools that go with it, in the folder $2.
set -eu
version=$1
folder=$2

if [ -d "$folder/lib/emscripten-$version" ] && [ -d "$folder/binaryen" ]; then exit 0; fi
if ! command -v micromamba >/dev/null; then
  echo "Building the wasm needs micromamba, with which make sets up Emscripten $version in $folder." >&2
  exit 1
fi
rm -rf "$folder"
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge \
  "emscripten=$version" nodejs=24 clang-tools=21
# The Binaryen that comes with that Emscripten is too old to split a module in many.
micromamba create --yes --quiet --prefix "$folder/binaryen" --channel conda-forge binaryen=121
