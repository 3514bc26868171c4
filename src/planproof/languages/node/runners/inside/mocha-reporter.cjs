// Listens to Mocha beside the user's own reporter. Mocha loads it through --require.
"use strict";
const assert = require("assert");
const fs = require("fs");
const path = require("path");
const { write, describe } = require("./report.cjs");
const { files } = require("./settings.json");

const home = fs.realpathSync(process.argv[1]).replace(/\/(bin|lib\/cli)\/[^/]+$/, "");
const Mocha = require(["mocha.cjs", "mocha.js"].map((name) => path.join(home, "lib", name)).find(fs.existsSync));
const { loadFilesAsync, run } = Mocha.prototype;
const { error: complain } = console;
const assertions = [assert, assert.strict].flatMap((holder) => Object.entries(holder).map((each) => [holder, ...each]));
const unloadable = new Map();

const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];
const lineage = (each) => (each.parent ? [...lineage(each.parent), each] : []);

function keep(suite, wanted) {
  suite.tests = suite.tests.filter(wanted);
  for (const inner of suite.suites) keep(inner, wanted);
}

function failure(error) {
  const asserted = /Assertion/.test(error.name) || error.showDiff || "expected" in Object(error);
  return { outcome: "failed", cause: asserted ? "assertion" : "crash", message: describe(error) };
}

// All files share this process, so a hook in one can swap the body of a test in another, or catch its error.
function witnessed(test, fates) {
  const threw = () => fates.set(test, "threw");
  return new Proxy(test.fn, {
    apply(body, context, words) {
      threw();
      const result = Reflect.apply(body, context, words);
      fates.set(test, "ran");
      if (result instanceof Promise) result.catch(threw);
      return result;
    },
  });
}

// One by one, as Mocha would give up at the first file that does not load. Any of them may hold hooks for all.
Mocha.prototype.loadFilesAsync = async function (...options) {
  console.error = complain;
  const all = this.files;
  for (const file of all) {
    this.files = [file];
    await loadFilesAsync.apply(this, options).catch((error) => unloadable.set(path.resolve(file), error));
  }
  this.files = all;
};

Mocha.prototype.run = function (done) {
  keep(this.suite, (test) => !unloadable.has(test.file) && (!files.length || files.includes(test.file)));
  for (const [file, error] of unloadable) {
    console.error(error);
    write({ owner: file, file, ...failure(error), cause: "load" });
  }
  // Before the run, which drops the tests that `.only` leaves out.
  const results = new Map(testsOf(this.suite).map((test) => [test, { outcome: "skipped" }]));
  const original = (test) => (test.retriedTest && test.retriedTest()) || test;
  const fates = new Map();
  for (const test of results.keys()) if (test.fn) test.fn = witnessed(test, fates);
  const runner = run.call(this, (failures) => done(failures + unloadable.size));
  runner.on("pass", (test) => {
    const fate = results.has(original(test)) ? fates.get(original(test)) || "never ran" : "ran";
    if (fate !== "ran") write({ kind: "forged", message: `a test in ${test.file} passed although its body ${fate}` });
    results.set(original(test), { outcome: "passed" });
  });
  runner.on("fail", (failed, error) => {
    if (failed.type === "test") return results.set(original(failed), failure(error));
    const kept = failed.type === "hook" ? testsOf(failed.parent).filter((test) => !test.state && !test.isPending()) : [];
    for (const test of kept) results.set(test, failure(error));
    const file = failed.file || (failed.parent && failed.parent.file);
    if (!kept.length) write({ owner: file || process.cwd(), file, titles: [failed.title], ...failure(error) });
  });
  runner.once("end", () => {
    for (const [test, result] of results) {
      // A group that threw while it was declared stays open, and takes in the files after it.
      const titles = lineage(test).filter((each) => !unloadable.has(each.file)).map((each) => each.title);
      write({ owner: test.file || process.cwd(), file: test.file, titles, name: test.title, ...result });
    }
    for (const [holder, name, was] of assertions) {
      if (holder[name] !== was) write({ kind: "forged", message: `assert.${name} was replaced` });
    }
    write({ kind: "end" });
  });
  return runner;
};

// With no test file Mocha says so and exits, before any run. That is an empty suite, and not a broken one.
console.error = function (...words) {
  if (/No test files found/.test(words[0])) write({ kind: "end" });
  complain.apply(this, words);
};

write({ kind: "start" });
