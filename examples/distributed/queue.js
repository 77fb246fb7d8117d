// Where the jobs are queued. Every process must name the same server.
export const QUEUE = 'segdist-example';
export const connection = { url: process.env.REDIS_URL ?? 'redis://127.0.0.1:6379' };
