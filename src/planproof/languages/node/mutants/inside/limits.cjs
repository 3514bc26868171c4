// Bounds the time and the memory of one run of a test file, in a warm process or in a new one.
"use strict";
const { spawnSync } = require("child_process");
const { Worker, parentPort, workerData } = require("worker_threads");
const log = require("./log.cjs");

const MORE_MEMORY = 1024 ** 3;
const POLL_MILLISECONDS = 50;
let watchdog;

// Ends this process if the order is still being carried out after its time limit. `watch(null)` calls that off.
// It takes a thread, since a mutant may keep this one busy.
function watch(order) {
  if (!watchdog && order) {
    watchdog = new Worker(__filename, { workerData: __filename, execArgv: [], env: {} });
    watchdog.unref();
  }
  if (watchdog) watchdog.postMessage(order && { unit: order.unit, mutant: order.mutant, timeLimit: order.timeLimit });
}

function serveAsWatchdog() {
  let timer;
  parentPort.on("message", (order) => {
    clearInterval(timer);
    if (!order) return;
    const { unit, mutant, timeLimit } = order;
    const [end, mostMemory] = [Date.now() + timeLimit, process.memoryUsage.rss() + MORE_MEMORY];
    timer = setInterval(() => {
      if (Date.now() < end && process.memoryUsage.rss() < mostMemory) return;
      log.append(mutant === null ? { kind: "failed control", unit } : { kind: "verdict", unit, mutant, fate: "timed_out" });
      log.append({ kind: "stopped" });
      process.kill(process.pid, "SIGKILL");
    }, POLL_MILLISECONDS);
  });
}

// Carries out an order in a new Node process, whose adapter gets it from `givenOrder`.
function inNewProcess(order, options, words, { cwd, env }) {
  log.append({ kind: "order", ...order });
  const heap = `--max-old-space-size=${Math.ceil((process.memoryUsage.rss() + MORE_MEMORY) / 1024 ** 2)}`;
  const { error } = spawnSync(process.execPath, [heap, ...options, ...words], {
    cwd,
    env: { ...env, PLANPROOF_ORDER: order.id, NODE_V8_COVERAGE: "" },
    stdio: "ignore",
    timeout: Math.ceil(order.timeLimit),
    killSignal: "SIGKILL",
  });
  if (error) log.append({ kind: "result", id: order.id, failures: [], looped: true });
}

function givenOrder() {
  const id = process.env.PLANPROOF_ORDER;
  delete process.env.PLANPROOF_ORDER;
  return id && log.read("order").find((order) => order.id === id);
}

if (workerData === __filename) serveAsWatchdog();

module.exports = { watch, inNewProcess, givenOrder };
