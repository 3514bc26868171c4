// A reporter for node:test. It prints nothing.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { write, describe } = require("./report.cjs");

const KEPT_OUTPUT = 4000;
const located = (file) => (file.startsWith("file:") ? fileURLToPath(file) : path.resolve(file));

function failure(error, inherited) {
  if (error.failureType === "subtestsFailed") return { outcome: "failed", ...inherited };
  const thrown = error.cause || error;
  const asserted = thrown.code === "ERR_ASSERTION" || /Assertion/.test(thrown.name);
  return { outcome: "failed", cause: asserted ? "assertion" : "crash", message: describe(thrown) };
}

class Recorder {
  constructor() {
    this.open = [];
    this.stderr = new Map();
    this.withTests = new Set();
  }

  "test:stderr"({ file, message }) {
    if (file) this.stderr.set(located(file), ((this.stderr.get(located(file)) || "") + message).slice(-KEPT_OUTPUT));
  }

  "test:start"({ name, nesting, file }) {
    this.open.length = nesting;
    this.open.push({ name, file: located(file || process.argv[1] || ".") });
  }

  "test:pass"(test) {
    this.finish(test, null);
  }

  "test:fail"(test) {
    this.finish(test, test.details.error);
  }

  finish(test, error) {
    const line = this.open.slice(0, test.nesting + 1).filter(Boolean);
    if (!line.length) return;
    const own = line[line.length - 1];
    if (test.nesting === 0 && path.resolve(test.name) === own.file) return this.finishFile(own.file, error);
    this.withTests.add(own.file);
    const skipped = [test.skip, test.todo, test.expectFailure].some((mark) => mark !== undefined && mark !== false);
    const result = skipped ? { outcome: "skipped" } : error ? failure(error, own.failure) : { outcome: "passed" };
    if (result.outcome === "failed") for (const outer of line) outer.failure = outer.failure || result;
    const isGroup = test.details.type === "suite";
    if (isGroup && !skipped && (!error || error.failureType === "subtestsFailed")) return;
    const titles = line.map((level) => level.name);
    write({ owner: line[0].file, file: own.file, titles, name: isGroup ? null : test.name, ...result });
  }

  // Node reports a file itself when it has no tests, which is no pass, or when its process failed.
  finishFile(file, error) {
    if (!error) return;
    const cause = this.withTests.has(file) || error.signal ? "crash" : "load";
    const message = (this.stderr.get(file) || describe(error)).replace(/\n\s+at .*node:.*/g, "");
    write({ owner: file, file, outcome: "failed", cause, message });
  }
}

module.exports = async function* reporter(events) {
  const recorder = new Recorder();
  write({ kind: "start" });
  for await (const { type, data } of events) {
    if (type in recorder) recorder[type](data);
  }
  write({ kind: "end" });
};
