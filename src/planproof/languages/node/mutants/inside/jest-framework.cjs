// Wraps Jest's test framework, so that a FileRun listens while it runs a file.
// Naming another framework in the settings would be plainer, but they are part of the key of Jest's compile cache.
"use strict";
const { FileRun } = require("./file-run.cjs");

const wrapped = new Set();
const titleOf = (test) => (test.parent ? [titleOf(test.parent), test.name].filter(Boolean).join("::") : "");
const unitOf = (config, path) => `${config.displayName?.name || ""}:${path}`;

function listen(fileRun, environment, path) {
  const theirs = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    const title = event.test && titleOf(event.test);
    if (event.name === "test_start" && !fileRun.wants(path, title)) event.test.mode = "skip";
    else if (event.name === "test_start") fileRun.startTest(path, title);
    else if (["test_done", "test_skip", "test_todo"].includes(event.name)) fileRun.endTest(path, title);
    const willRetry = event.test?.invocations <= Number(environment.global[Symbol.for("RETRY_TIMES")]);
    if (event.name === "test_done" && event.test.errors.length && !willRetry) fileRun.fail(path, title);
    return theirs?.(event, state);
  };
}

function wrap(file) {
  if (wrapped.has(file)) return;
  wrapped.add(file);
  const framework = require(file).default || require(file);
  require.cache[file].exports = async (globalConfig, config, environment, runtime, path, ...rest) => {
    const fileRun = new FileRun(module.exports.order || { unit: unitOf(config, path) }, environment.global);
    listen(fileRun, environment, path);
    try {
      const result = await framework(globalConfig, config, environment, runtime, path, ...rest);
      if (result.testExecError) fileRun.fail(path);
      return result;
    } catch (error) {
      fileRun.fail(path);
      throw error;
    } finally {
      fileRun.finish([path]);
    }
  };
}

// In a worker. A process that one of its tests forks is not to load this.
if (process.execArgv.includes(`--require=${__filename}`)) {
  process.execArgv = process.execArgv.filter((option) => option !== `--require=${__filename}`);
  JSON.parse(process.env.PLANPROOF_JEST_FRAMEWORKS).forEach(wrap);
}

module.exports = { wrap, unitOf, order: null };
