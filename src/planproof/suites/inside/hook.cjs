// Loaded into every Node process of a test command. Acts only when that process is the runner.
"use strict";
const fs = require("fs");
const path = require("path");
const { runner, files } = require("./settings.json");

const narrowed = files.length > 0;
const beside = (name) => path.join(__dirname, name);

function entryPoint() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch (_) {
    return "";
  }
}

// What the tests themselves start is none of the report's business.
function stepAside() {
  process.env.PLANPROOF_INSIDE_RUNNER = __dirname;
}

function without(words, flags, valued) {
  const isBail = (word) => valued.test(word || "");
  return words.filter((word, i) => !flags.test(word) && !(isBail(words[i - 1]) && /^\d+$/.test(word)));
}

function rewrite(edit) {
  const words = process.argv.slice(2);
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  process.argv.splice(2, end, ...edit(words.slice(0, end)));
  require("./report.cjs").write({ kind: "start" });
  stepAside();
}

function vitest(words) {
  const dropped = /^(-w|-u|--(watch|run|ui|update|bail|allowOnly)(=.*)?)$/;
  const kept = without(words, dropped, /^--bail$/).filter((word) => !narrowed || !/^--(coverage|passWithNo)/.test(word) || takesValue(word));
  if (["watch", "dev"].includes(kept[0])) kept[0] = "run";
  if (!kept.some((word) => word.startsWith("--reporter"))) kept.push("--reporter=default");
  // Vitest writes missing snapshots, and so passes them, unless it is in CI.
  process.env.CI = process.env.CI || "true";
  const narrowing = narrowed ? ["--passWithNoTests", "--coverage.enabled=false"] : [];
  return [...kept, "--run", "--allowOnly", "--bail=0", ...narrowing, `--reporter=${beside("vitest-reporter.mjs")}`, ...files];
}

function takesValue(word) {
  return /^--coverage\.(?!enabled)/.test(word);
}

function jest(words) {
  const dropped = /^(-b|-u|--(watch|watchAll|ci|updateSnapshot|bail)(=.*)?)$/;
  const kept = without(words, dropped, /^(-b|--bail)$/).filter((word) => !narrowed || !/^--(coverage|collectCoverage|passWithNoTests)(=|$)/.test(word));
  if (!kept.some((word) => word.startsWith("--reporters"))) kept.push("--reporters=default");
  const literal = kept.includes("--runTestsByPath");
  const patterns = literal ? [] : files.map((file) => file.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + "$");
  const narrowing = narrowed ? ["--passWithNoTests", "--coverage=false"] : [];
  return [...patterns, ...kept, "--ci", "--bail=0", ...narrowing, `--reporters=${beside("jest-reporter.cjs")}`];
}

function main() {
  if (process.env.PLANPROOF_INSIDE_RUNNER === __dirname) return;
  const entry = entryPoint();
  const asksNoRun = /^(bench|list|init|--version|--help|--listTests|--showConfig|--clearCache)$/.test(process.argv[2]);
  if (runner === "vitest" && /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(entry) && !asksNoRun) {
    rewrite(vitest);
  } else if (runner === "jest" && /\/jest(-cli)?\/bin\/jest\.js$/.test(entry) && !asksNoRun) {
    rewrite(jest);
  } else if (runner === "node:test" && process.env.NODE_TEST_CONTEXT && entry) {
    if (narrowed && !files.includes(entry)) process.exit(0);
    stepAside();
  } else if (fs.existsSync(beside("bin"))) {
    // The shim left the PATH to start this process, which may be a package manager with scripts to run.
    process.env.PATH = beside("bin") + path.delimiter + process.env.PATH;
  }
}

main();
