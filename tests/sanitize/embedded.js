// Stands in for what the build embeds. No worker ever starts.
export const workerText = '';
