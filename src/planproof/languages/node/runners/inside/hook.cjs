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

function without(words, flags) {
  const isBailCount = (word, i) => /^(-b|--bail)$/.test(words[i - 1]) && /^\d+$/.test(word);
  return words.filter((word, i) => !flags.test(word) && !isBailCount(word, i));
}

// Coverage thresholds are for the whole suite, and would fail a part of it. No test at all is for a gate to judge.
function narrowing(words, coverageOff) {
  const kept = [...without(words, /^--passWithNoTests(=.*)?$/), "--passWithNoTests"];
  return narrowed ? [...without(kept, /^--(coverage|coverage\.enabled|collectCoverage)(=.*)?$/), coverageOff] : kept;
}

function rewrite(edit) {
  const words = process.argv.slice(2);
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  process.argv.splice(2, end, ...edit(words.slice(0, end)));
  stepAside();
}

const announce = () => require("./report.cjs").write({ kind: "start" });

function vitest(words) {
  const kept = without(words, /^(-w|-u|--(watch|run|ui|update|bail|allowOnly)(=.*)?)$/);
  if (["watch", "dev"].includes(kept[0])) kept[0] = "run";
  if (!kept.some((word) => word.startsWith("--reporter"))) kept.push("--reporter=default");
  // Vitest writes missing snapshots, and so passes them, unless it is in CI.
  process.env.CI = process.env.CI || "true";
  const ours = ["--run", "--allowOnly", `--reporter=${beside("vitest-reporter.mjs")}`];
  const manifest = entryPoint().replace(/(vitest\.mjs|dist\/cli\.js)$/, "package.json");
  const [major, minor] = require(manifest).version.split(".").map(Number);
  // Before 0.31 Vitest refuses `--bail`, and may read "false" as a text, which turns coverage on.
  if (major === 0 && minor < 31) return [...narrowing(kept, "--no-coverage"), ...ours, ...files];
  return [...narrowing(kept, "--coverage.enabled=false"), ...ours, "--bail=0", ...files];
}

function jest(words) {
  const kept = without(words, /^(-b|-u|--(watch|watchAll|ci|updateSnapshot|bail)(=.*)?)$/);
  if (!kept.some((word) => word.startsWith("--reporters"))) kept.push("--reporters=default");
  const pattern = (file) => file.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + "$";
  const patterns = kept.includes("--runTestsByPath") ? [] : files.map(pattern);
  const ours = ["--ci", "--bail=0", `--reporters=${beside("jest-reporter.cjs")}`];
  return [...patterns, ...narrowing(kept, "--coverage=false"), ...ours];
}

// Its reporter announces the start itself, since Mocha may hand over to a second process.
function mocha(words) {
  const kept = without(words, /^(-b|-w|-p|--(bail|watch|parallel)(=.*)?)$/);
  return [...kept, "--no-bail", "--no-watch", "--no-parallel", "--require", beside("mocha-reporter.cjs")];
}

// Turborepo cancels the other packages' tasks at the first failure. Its other subcommands refuse the option.
function continueTurbo() {
  const words = process.argv.slice(2);
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const other = /^(bin|boundaries|daemon|gen|generate|info|link|login|logout|ls|prune|query|telemetry|unlink|watch)$/;
  if (!end || other.test(words[0])) return;
  process.argv.splice(2, end, ...without(words.slice(0, end), /^--continue(=.*)?$/), "--continue");
}

// The shim, which restores NODE_OPTIONS, left the PATH to start this process. If this is a package manager,
// its scripts need the shim again, ahead of whatever it puts on their PATH.
function keepShimFirst() {
  const { prototype } = require("child_process").ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const first = (pair) => pair.replace(/^PATH=/, (name) => name + beside("bin") + path.delimiter);
    return spawn.call(this, { ...options, envPairs: (options.envPairs || []).map(first) });
  };
  process.env.PATH = beside("bin") + path.delimiter + process.env.PATH;
}

function main() {
  if (process.env.PLANPROOF_INSIDE_RUNNER === __dirname) return;
  const entry = entryPoint();
  if (entry.endsWith("/turbo/bin/turbo")) continueTurbo();
  const asksNoRun = /^(bench|list|init|--version|--help|--listTests|--showConfig|--clearCache)$/.test(process.argv[2]);
  if (runner === "vitest" && /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(entry) && !asksNoRun) {
    rewrite(vitest);
    announce();
  } else if (runner === "jest" && /\/jest(-cli)?\/bin\/jest\.js$/.test(entry) && !asksNoRun) {
    rewrite(jest);
    announce();
  } else if (runner === "mocha" && /\/mocha\/bin\/_?mocha(\.js)?$/.test(entry) && !asksNoRun) {
    rewrite(mocha);
  } else if (runner === "node:test" && process.env.NODE_TEST_CONTEXT && entry) {
    if (narrowed && !files.includes(entry)) process.exit(0);
    stepAside();
  } else if (fs.existsSync(beside("bin"))) {
    keepShimFirst();
  }
  const extension = process.env.PLANPROOF_NODE_EXTENSION;
  if (extension) require(extension)(process.env.PLANPROOF_INSIDE_RUNNER === __dirname ? runner : null, entry);
}

main();
