// One run of a test file, with at most one mutant switched on. A runner's adapter tells it what the tests do.
"use strict";
const { randomUUID } = require("crypto");
const log = require("./log.cjs");
const probe = require("./probe.cjs");

// Taken now, since tests may install fake timers.
const now = performance.now.bind(performance);

// A test's key is its file and its title. With no title it stands for the whole file, and with neither for all.
const keyOf = (file, title = "") => `${file}\n${title}`;
const fileOf = (key) => key.slice(0, key.indexOf("\n"));

class FileRun {
  // `order` comes from schedule.cjs. One that has only a `unit` is the ordinary run, which gathers coverage.
  constructor(order, sandbox = globalThis) {
    this.order = { id: randomUUID(), mutant: null, ...order };
    this.selection = order.selection && new Set(order.selection);
    this.excused = new Set(order.excused);
    this.began = now();
    this.place = keyOf("");
    this.running = new Map();
    this.milliseconds = {};
    this.failures = [];
    this.sites = new Map();
    this.looped = false;
    this.turn = {};
    const { id, mutant } = this.order;
    process.env.PLANPROOF_FILE_RUN = sandbox.process.env.PLANPROOF_FILE_RUN = JSON.stringify({ id, mutant });
    Object.defineProperty(sandbox, "__planproofProbe", { value: probe, configurable: true });
    probe.listen(this);
  }

  get isOrdinary() {
    return !this.selection;
  }

  // Whether the remaining tests can be left out.
  get isDecided() {
    return !this.isOrdinary && (this.looped || this.failures.length > 0);
  }

  wants(file, title) {
    if (this.isOrdinary) return true;
    return !this.isDecided && (this.selection.has(keyOf(file)) || this.selection.has(keyOf(file, title)));
  }

  // Says whose code runs between tests, where several files share a run.
  enterFile(file) {
    this.place = keyOf(file || "");
    this.turn = {};
  }

  startTest(file, title) {
    this.running.set(keyOf(file, title), now());
    this.turn = {};
  }

  endTest(file, title) {
    const key = keyOf(file, title);
    if (this.running.has(key)) this.milliseconds[key] = (this.milliseconds[key] || 0) + now() - this.running.get(key);
    this.running.delete(key);
    this.turn = {};
  }

  fail(file, title) {
    if (!this.excused.has(keyOf(file, title))) this.failures.push(keyOf(file, title));
  }

  reach(site) {
    let seen = this.sites.get(site);
    if (!seen) this.sites.set(site, (seen = { count: 0, turn: null, keys: new Set() }));
    // A site in a hot loop is noted once for each test.
    if (seen.turn !== this.turn) {
      seen.turn = this.turn;
      for (const key of this.running.size ? this.running.keys() : [this.place]) seen.keys.add(key);
    }
    seen.count += 1;
    if (site !== this.order.mutant) return false;
    if (seen.count <= this.order.mostHits) return true;
    this.looped = true;
    throw new Error("the mutant seems to loop forever");
  }

  // `files` are the test files that the run was about.
  finish(files) {
    probe.listen(null);
    const { id, unit } = this.order;
    const sites = [...this.sites].map(([site, { count, keys }]) => ({ site, count, keys: [...keys] }));
    for (const { run, site } of log.read("outside")) if (run === id) sites.push({ site, count: 0, keys: [keyOf("")] });
    const { failures, looped, milliseconds: tests } = this;
    const kind = this.isOrdinary ? "coverage" : "result";
    if (!this.isOrdinary) for (const each of sites) each.keys = [];
    log.append({ kind, id, unit, files, sites, tests, failures, looped, milliseconds: now() - this.began });
  }
}

module.exports = { FileRun, keyOf, fileOf };
