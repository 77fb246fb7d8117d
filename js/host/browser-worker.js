import { work } from '../runtime/worker.js';

// Web Workers have no exit event, so the last message says that this one has ended.
self.onmessage = ({ data }) => {
  work(data, () => self.postMessage(false));
  self.postMessage(true);
};
self.onmessageerror = () => self.postMessage(true);
