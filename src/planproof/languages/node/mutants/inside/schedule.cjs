// Decides which further runs a test file gets after its ordinary one, and logs a verdict for each mutant.
//
// A unit is what a runner loads at once: a test file, or all files under Mocha. An adapter carries out each order
// that `orders` yields, either in its own process with fresh modules (`warm`) or in a new process.
"use strict";
const { randomUUID } = require("crypto");
const log = require("./log.cjs");
const { fileOf, keyOf } = require("./file-run.cjs");
const { mutants, deadline } = require("./plan.json");

// Taken now, since tests may install fake timers.
const { now } = Date;
// A selection of tests needs a control of its own, which pays only if it leaves out this many milliseconds.
const WORTH_LEAVING_OUT = { warm: 20, cold: 300 };
const MOST_FAILED_CONTROLS = 2;

class Schedule {
  constructor(unit, warm) {
    this.unit = unit;
    this.warm = warm;
    this.coverage = log.read("coverage").findLast((entry) => entry.unit === unit);
    this.controls = new Map();
  }

  *orders() {
    const failedControls = log.read("failed control").filter((entry) => entry.unit === this.unit);
    if (!this.coverage || failedControls.length >= MOST_FAILED_CONTROLS) return;
    for (const mutant of mutants.keys()) {
      const sites = this.coverage.sites.filter(({ site }) => site === mutant);
      if (!sites.length || this.isSettled(mutant)) continue;
      if (now() > deadline) return;
      // If this process ends meanwhile, this verdict stands, and the next start goes on with the next mutant.
      this.verdict(mutant, "started");
      const fate = yield* this.tryMutant(mutant, sites);
      this.verdict(mutant, fate || "unsure");
      if (!fate) return log.append({ kind: "failed control", unit: this.unit });
    }
  }

  isSettled(mutant) {
    const settles = ({ unit, fate }) => unit === this.unit || fate === "killed" || fate === "timed_out";
    return log.read("verdict").some((entry) => entry.mutant === mutant && settles(entry));
  }

  verdict(mutant, fate) {
    log.append({ kind: "verdict", unit: this.unit, mutant, fate });
  }

  // Returns the mutant's fate, or nothing if the tests no longer pass without it.
  *tryMutant(mutant, sites) {
    const keys = [...new Set(sites.flatMap((site) => site.keys))];
    const files = keys.includes(keyOf("")) ? this.coverage.files : [...new Set(keys.map(fileOf))];
    const whole = files.map((file) => keyOf(file));
    const mostHits = 100 * Math.max(1000, ...sites.map((site) => site.count));
    if (!keys.includes(keyOf("")) && this.time(whole) - this.time(keys) > WORTH_LEAVING_OUT[this.warm ? "warm" : "cold"]) {
      const fate = yield* this.tryWith(keys, mutant, mostHits);
      // A test that never reaches the mutant may still see what it did, in a cache or in other shared state.
      if (fate === "killed" || fate === "timed_out") return fate;
    }
    return yield* this.tryWith(whole, mutant, mostHits);
  }

  *tryWith(selection, mutant, mostHits) {
    const name = selection.join();
    if (!this.controls.has(name)) this.controls.set(name, yield* this.passes(selection));
    if (!this.controls.get(name)) return null;
    const result = yield* this.run({ selection, mutant, mostHits });
    if (!result.failures.length && !result.looped) {
      // A module that is kept from an earlier run may have done its work before the mutant was switched on.
      const reached = result.sites.map(({ site }) => site);
      return reached.includes(mutant) && reached.includes(mutants[mutant]) ? "survived" : "unsure";
    }
    // In a warm process the failure may come from what an earlier mutant left behind.
    const ran = result.failures.some((key) => key in result.tests) ? Object.keys(result.tests) : selection;
    if (this.warm && !(yield* this.passes(ran))) return null;
    return result.looped ? "timed_out" : "killed";
  }

  *passes(selection) {
    const result = yield* this.run({ selection, mutant: null });
    return !result.failures.length && !result.looped;
  }

  *run(order) {
    const id = randomUUID();
    const { failures: excused, milliseconds } = this.coverage;
    const loading = Math.max(0, milliseconds - this.time(this.coverage.files.map((file) => keyOf(file))));
    yield { id, unit: this.unit, excused, timeLimit: 3000 + 4 * (loading + this.time(order.selection)), ...order };
    return log.read("result").findLast((entry) => entry.id === id) || { failures: ["crashed"], tests: {} };
  }

  // How long a selection of tests took in the ordinary run.
  time(selection) {
    const chosen = new Set(selection);
    const tests = Object.entries(this.coverage.tests);
    return tests.reduce((sum, [key, time]) => sum + (chosen.has(key) || chosen.has(keyOf(fileOf(key))) ? time : 0), 0);
  }
}

module.exports = { orders: (unit, { warm }) => new Schedule(unit, warm).orders() };
