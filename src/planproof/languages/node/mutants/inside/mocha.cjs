// Makes Mocha run its files again, once for each order. Mocha loads it through --require, ahead of mocha-reporter.cjs.
"use strict";
const fs = require("fs");
const path = require("path");
const { isModuleNamespaceObject } = require("util").types;
const { FileRun } = require("./file-run.cjs");
const { givenOrder, inNewProcess, watch } = require("./limits.cjs");
const { orders } = require("./schedule.cjs");

const home = fs.realpathSync(process.argv[1]).replace(/\/(bin|lib\/cli)\/[^/]+$/, "");
const Mocha = require(["mocha.cjs", "mocha.js"].map((name) => path.join(home, "lib", name)).find(fs.existsSync));
const { loadFilesAsync, run } = Mocha.prototype;
const start = { cwd: process.cwd(), env: { ...process.env } };
// Without mocha-reporter.cjs, which is to hear of the ordinary run alone.
const words = process.argv.slice(1).map((word) => word.replace(/\/.*mocha-reporter\.cjs$/, () => __filename));

const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];
const titleOf = (test) => test.titlePath().join("::");
const first = new FileRun(givenOrder() || { unit: "" });
let loadedBefore, sourceLoadedBefore;

function keep(suite, wanted) {
  suite.tests = suite.tests.filter(wanted);
  for (const inner of suite.suites) keep(inner, wanted);
}

function observe(mocha, fileRun, done) {
  keep(mocha.suite, (test) => fileRun.wants(test.file, titleOf(test)));
  const files = [...new Set(testsOf(mocha.suite).map((test) => test.file))];
  const runner = run.call(mocha, (failures) => done(files, failures));
  runner.on("suite", (suite) => fileRun.enterFile(suite.file));
  runner.on("suite end", (suite) => fileRun.enterFile(suite.parent?.file));
  runner.on("test", (test) => fileRun.startTest(test.file, titleOf(test)));
  runner.on("test end", (test) => fileRun.endTest(test.file, titleOf(test)));
  runner.on("fail", (failed) => {
    fileRun.fail(failed.file, titleOf(failed));
    if (fileRun.isDecided) runner.abort();
  });
  return runner;
}

// ES modules cannot be loaded twice, and what --require has loaded would keep its old copy of the source.
function canReload(files) {
  const isScript = (module) => module && !isModuleNamespaceObject(module.exports);
  return !sourceLoadedBefore && files.every((file) => isScript(require.cache[path.resolve(file)]));
}

async function inThisProcess(order, { options, files }) {
  for (const file of Object.keys(require.cache)) {
    if (!loadedBefore.has(file) && !file.includes("/node_modules/")) delete require.cache[file];
  }
  const mocha = new Mocha({ ...options, reporter: function Silent() {} });
  const fileRun = new FileRun(order);
  mocha.files = files;
  watch(order);
  try {
    mocha.loadFiles();
    mocha.lazyLoadFiles(true);
    await new Promise((done) => observe(mocha, fileRun, done));
    mocha.dispose();
  } catch (_) {
    fileRun.fail("");
  }
  watch(null);
  fileRun.finish([]);
}

Mocha.prototype.loadFilesAsync = function (...options) {
  loadedBefore ||= new Set(Object.keys(require.cache));
  sourceLoadedBefore ??= first.sites.size > 0;
  return loadFilesAsync.apply(this, options);
};

Mocha.prototype.run = function (done) {
  const runner = observe(this, first, async (files, failures) => {
    if (!first.isOrdinary) {
      first.finish(files);
      process.exit(0);
    }
    first.order.unit = files.join();
    first.finish(files);
    const warm = canReload(this.files);
    runner.dispose();
    for (const order of orders(first.order.unit, { warm })) {
      if (warm) await inThisProcess(order, this);
      else inNewProcess(order, process.execArgv, words, start);
    }
    done(failures);
  });
  return runner;
};
