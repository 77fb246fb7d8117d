import { work } from './worker.js';

// Web Workers have no exit event, so the last message says that this one has ended.
const end = () => self.postMessage(true);
self.onmessage = ({ data: setup }) => {
  const takeModule = work(setup, () => self.postMessage(false), end);
  self.onmessage = ({ data }) => takeModule(data);
};
self.onmessageerror = end;
