import { rmSync } from 'node:fs';

export default function remove() {
  rmSync(process.env.SEGDIST_HOME, { recursive: true, force: true });
}
