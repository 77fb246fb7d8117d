// Stands in for what the build embeds. The kernels are linked as one, and no worker ever starts.
export default {};
export const workerText = '';
