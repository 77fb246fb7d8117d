// Recall against time on word vectors, beside hnswlib.
import { drawRecall } from '../measure/charts.js';
import { inFreshProcess } from '../measure/fresh-process.js';
import { installJobs } from '../measure/install.js';
import { printTable } from '../measure/report.js';

export async function run() {
  installJobs();
  const curve = await inFreshProcess('recall', {});
  printTable('One query among 300,000 word vectors', curve);
  drawRecall(curve);
}
