// Makes Jest run each test file again in its main process, once for each order.
// It is a reporter because those are started once Jest has loaded, and before any test runs.
"use strict";
const { createRequire } = require("module");
const framework = require("./jest-framework.cjs");
const { watch } = require("./limits.cjs");
const { orders } = require("./schedule.cjs");

function extend(Runner) {
  const { runTests } = Runner.prototype;
  Runner.prototype.runTests = async function (tests, watcher, options) {
    const frameworks = [...new Set(tests.map((test) => test.context.config.testRunner))];
    frameworks.forEach(framework.wrap);
    // Workers inherit both of these.
    const { execArgv } = process;
    process.env.PLANPROOF_JEST_FRAMEWORKS = JSON.stringify(frameworks);
    if (!options.serial) process.execArgv = [...execArgv, `--require=${require.resolve("./jest-framework.cjs")}`];
    await runTests.call(this, tests, watcher, options);
    process.execArgv = execArgv;
    // No reporter listens to a new instance.
    const unheard = new Runner({ ...this._globalConfig, silent: true }, this._context);
    for (const test of tests) {
      for (const order of orders(framework.unitOf(test.context.config, test.path), { warm: true })) {
        framework.order = order;
        watch(order);
        await runTests.call(unheard, [test], watcher, { serial: true });
        watch(null);
        framework.order = null;
      }
    }
  };
}

module.exports = class Reporter {
  onRunStart() {
    const core = Object.keys(require.cache).find((file) => file.endsWith("/@jest/core/build/index.js"));
    extend(createRequire(createRequire(core).resolve("jest-config"))("jest-runner").default);
  }
};
