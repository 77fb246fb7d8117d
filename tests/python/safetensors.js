// Opens a saved file with the real safetensors library, in the Python that PYTHON names.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PROGRAM = `
import json, sys
from safetensors import safe_open

with safe_open(sys.argv[1], "numpy") as file:
    tensors = {name: file.get_tensor(name) for name in file.keys()}
    print(json.dumps({
        "metadata": file.metadata(),
        "tensors": {name: {"dtype": str(it.dtype), "shape": list(it.shape), "values": it.tolist()} for name, it in tensors.items()},
        "lists": {name: json.loads(bytes(tensors[name].tolist())) for name in sys.argv[2:]},
    }))
`;

/** Gives `{ metadata, tensors, lists }`. The tensors that `lists` names are also parsed as JSON. */
export function openInPython(bytes, { lists = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'segdist-'));
  const path = join(folder, 'saved.safetensors');
  try {
    writeFileSync(path, bytes);
    return JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', ['-c', PROGRAM, path, ...lists]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
