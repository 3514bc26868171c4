// Vitest's own runner, extended to run each test file again in its worker, once for each order.
import { createRequire } from "node:module";
import * as vitest from "vitest";

const require = createRequire(import.meta.url);
const { FileRun } = require("./file-run.cjs");
const { watch } = require("./limits.cjs");
const { orders } = require("./schedule.cjs");
const { setTimeout: pause } = require("node:timers/promises");

const { vi } = vitest;
const load = (name) => import(/* @vite-ignore */ name);
const Runner = vitest.TestRunner || (await load("vitest/runners")).VitestTestRunner;
// Vitest puts these on the instance, to tell its reporters. They are to hear of the ordinary run alone.
const REPORTING = ["onCollectStart", "onCollected", "onTaskUpdate", "onAfterRunTask"];
const ERRORS = ["uncaughtException", "unhandledRejection"];
// Before version 4, results are sent at most this long after they are known.
const REPORT_DELAY = 110;

const titleOf = (task) => (task && !task.filepath ? [titleOf(task.suite), task.name].filter(Boolean).join("::") : "");
const hasErrors = (task) => Boolean(task.result?.errors?.length) && task.result.state === "fail";
const isObsoleteSnapshot = (task) => task.result.errors.every((error) => /^Obsolete snapshots/.test(error.message));

export default class MutantRunner extends Runner {
  async onBeforeCollect(paths) {
    await super.onBeforeCollect?.(paths);
    [this.path] = paths;
    if (this.order) this.startOver();
    else this.resumeReporting();
    this.variables = { ...process.env };
    this.fileRun = new FileRun(this.order || { unit: `${this.config.name || ""}:${this.path}` });
  }

  async onBeforeRunTask(test) {
    if (!this.fileRun.wants(this.path, titleOf(test))) test.mode = "skip";
    await super.onBeforeRunTask?.(test);
    if (test.mode === "run") this.fileRun.startTest(this.path, titleOf(test));
  }

  async onAfterRunTask(test) {
    await super.onAfterRunTask?.(test);
    this.fileRun.endTest(this.path, titleOf(test));
    if (hasErrors(test)) this.fileRun.fail(this.path, titleOf(test));
  }

  async onAfterRunSuite(suite) {
    await super.onAfterRunSuite?.(suite);
    if (hasErrors(suite) && !isObsoleteSnapshot(suite)) this.fileRun.fail(this.path, titleOf(suite));
  }

  async onAfterRunFiles(files) {
    await super.onAfterRunFiles?.(files);
    if (hasErrors(files[0]) && !isObsoleteSnapshot(files[0])) this.fileRun.fail(this.path);
    // A rejection that nothing handles is announced only when the current task has ended.
    await pause(0);
    this.fileRun.finish([this.path]);
    if (!this.order) this.orders = orders(this.fileRun.order.unit, { warm: true });
    this.order = this.orders.next().value;
    watch(this.order);
    if (this.order) await this.runAgain();
  }

  async runAgain() {
    const { ctx, evaluatedModules, moduleCache } = globalThis.__vitest_worker__;
    if (evaluatedModules) {
      // The worker is still going through this list.
      const index = ctx.files.findLastIndex((file) => file.filepath === this.path);
      return ctx.files.splice(index, 0, ctx.files[index]);
    }
    // Before version 4 it goes through a copy, so this does what it does between two files.
    if (!this.reporting) await pause(REPORT_DELAY);
    globalThis.__vitest_mocker__.reset?.();
    for (const name of [...moduleCache.keys()]) if (name.startsWith("mock:")) moduleCache.delete(name);
    vi.resetConfig();
    vi.restoreAllMocks();
    const { startTests } = await load(process.env.PLANPROOF_VITEST_RUNNER);
    await startTests([this.path], this);
  }

  // Undoes what a test that failed half way may have left behind.
  startOver() {
    this.reporting ||= this.suspendReporting();
    vi.useRealTimers();
    vi.unstubAllGlobals();
    vi.unstubAllEnvs();
    vi.resetModules();
    for (const name of Object.keys(process.env)) if (!(name in this.variables)) delete process.env[name];
    Object.assign(process.env, this.variables);
  }

  suspendReporting() {
    const methods = REPORTING.filter((name) => Object.hasOwn(this, name)).map((name) => [name, this[name]]);
    for (const [name] of methods) delete this[name];
    const listeners = ERRORS.map((name) => [name, process.listeners(name)]);
    for (const name of ERRORS) process.removeAllListeners(name).on(name, () => this.fileRun.fail(this.path, name));
    return { methods, listeners };
  }

  resumeReporting() {
    if (!this.reporting) return;
    const { methods, listeners } = this.reporting;
    this.reporting = null;
    Object.assign(this, Object.fromEntries(methods));
    for (const [name, handlers] of listeners) {
      process.removeAllListeners(name);
      for (const handler of handlers) process.on(name, handler);
    }
  }
}
