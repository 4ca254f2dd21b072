// The Graphile Worker baseline. Usage: node graphile.mjs (work | produce) CONCURRENCY
import { createInterface } from "node:readline";
import { Logger, makeWorkerUtils, run } from "graphile-worker";

const TASKS_PER_BATCH = 1000;
const UPSERT = "insert into page (id, body) values ($1, $2) on conflict (id) do update set body = excluded.body";

const role = process.argv[2];
const concurrency = Number(process.argv[3]);

// The batching options are those of Graphile Worker's own performance figures.
const options = {
  logger: new Logger(() => (level, message) => level === "error" && console.error(message)),
  preset: {
    worker: {
      connectionString: process.env.FANOUT_DB,
      concurrentJobs: concurrency,
      maxPoolSize: concurrency + 4,
      localQueue: { size: 500 },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
    },
  },
};

async function storePage(id, helpers) {
  const page = { id, name: `Stop ${id}`, location: [36.07, 120.38] };
  await helpers.withPgClient((client) => client.query({ name: "upsert", text: UPSERT, values: [id, page] }));
}

async function enqueueSingly(utils, taskCount) {
  let nextId = 1;
  const runCaller = async () => {
    while (nextId <= taskCount) await utils.addJob("race", nextId++);
  };
  await Promise.all(Array.from({ length: concurrency }, runCaller));
}

async function enqueueInBatches(utils, taskCount) {
  for (let firstId = 1; firstId <= taskCount; firstId += TASKS_PER_BATCH) {
    const length = Math.min(TASKS_PER_BATCH, taskCount - firstId + 1);
    await utils.addJobs(Array.from({ length }, (_, index) => ({ identifier: "race", payload: firstId + index })));
  }
}

// Reads lines such as "single 20000", and answers each one when its tasks are enqueued.
async function produceTasks() {
  const utils = await makeWorkerUtils(options);
  await utils.migrate();
  console.log("ready");
  for await (const line of createInterface({ input: process.stdin })) {
    const [mode, taskCount] = line.split(" ");
    await (mode === "single" ? enqueueSingly : enqueueInBatches)(utils, Number(taskCount));
    console.log("ready");
  }
}

await (role === "work" ? run({ ...options, taskList: { race: storePage } }) : produceTasks());
