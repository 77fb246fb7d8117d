// The example's worker, killed in the middle of its first shard.
import { worker } from '../worker.js';

worker.on('progress', () => process.kill(process.pid, 'SIGKILL'));
