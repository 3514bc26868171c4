// The Node hook calls this in every process of a test command while mutants are tried.
"use strict";
const fs = require("fs");
const path = require("path");

const CHECKERS = /\/node_modules\/(eslint|prettier|@biomejs\/biome|oxlint|oxfmt|xo|standard|tsd)\/(?!.*node_modules\/)/;
const TYPE_CHECKERS = /\/(tsc|tsgo|vue-tsc)(\.js)?$/;
const beside = (name) => path.join(__dirname, name);

const ADAPTERS = {
  vitest: () => process.argv.splice(process.argv.indexOf("--allowOnly"), 0, `--reporter=${beside("vitest-reporter.mjs")}`),
  jest: () => process.argv.splice(process.argv.indexOf("--ci"), 0, `--reporters=${beside("jest.cjs")}`),
  mocha: () => process.argv.splice(process.argv.indexOf("--no-bail"), 0, "--require", beside("mocha.cjs")),
  "node:test": () => require("./node-test.cjs"),
};

// `runner` is null in a process that is not the test runner.
module.exports = function extend(runner, entry) {
  if (runner) {
    delete process.env.PLANPROOF_NODE_EXTENSION;
    if (fs.existsSync(beside("plan.json"))) ADAPTERS[runner]();
  } else if (CHECKERS.test(entry) || (TYPE_CHECKERS.test(entry) && process.argv.includes("--noEmit"))) {
    // A linter in the test script would only object to the rewritten files, and take its time.
    process.exit(0);
  }
};
