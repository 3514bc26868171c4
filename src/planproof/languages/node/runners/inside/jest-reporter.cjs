// A Jest reporter.
"use strict";
const { write } = require("./report.cjs");

const ASSERTION = /^(Error: )?(expect[.(]|assert[.(])|^(Jest)?AssertionError/;
const plain = (text) => String(text).replace(/\x1b\[[\d;]*m/g, "").replace(/\n\s+at .*(node_modules|node:|<anonymous>\)$).*/gm, "");

function outcome(test) {
  if (test.status === "passed") return { outcome: test.failing ? "skipped" : "passed" };
  if (test.status !== "failed") return { outcome: "skipped" };
  const messages = test.failureMessages.map(plain);
  const matched = (test.failureDetails || []).some((detail) => detail && detail.matcherResult);
  const cause = matched || messages.some((message) => ASSERTION.test(message)) ? "assertion" : "crash";
  return { outcome: "failed", cause, message: messages.join("\n\n") };
}

module.exports = class Reporter {
  onTestResult(_, result) {
    const place = { owner: result.testFilePath, file: result.testFilePath };
    const project = result.displayName ? [`[${result.displayName.name || result.displayName}]`] : [];
    for (const test of result.testResults) {
      write({ ...place, titles: [...project, ...test.ancestorTitles, test.title], name: test.title, ...outcome(test) });
    }
    if (result.testExecError) {
      const message = plain(result.failureMessage || result.testExecError.message);
      const ran = result.testResults.length > 0 || /Jest worker|jest worker process/.test(message);
      write({ ...place, titles: project, outcome: "failed", cause: ran ? "crash" : "load", message });
    }
  }

  onRunComplete() {
    write({ kind: "end" });
  }
};
