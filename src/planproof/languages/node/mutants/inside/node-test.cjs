// Runs a node:test file again, once for each order. Each run has a process of its own, as under `node --test`.
"use strict";
const fs = require("fs");
const { afterEach, beforeEach } = require("node:test");
const { FileRun } = require("./file-run.cjs");
const { givenOrder, inNewProcess } = require("./limits.cjs");
const { orders } = require("./schedule.cjs");

const file = fs.realpathSync(process.argv[1]);
const fileRun = new FileRun(givenOrder() || { unit: file });
const start = { cwd: process.cwd(), env: { ...process.env } };
const [options, words] = [[...process.execArgv], process.argv.slice(1)];
const { exit } = process;
// A process that a test forks is no run of this file.
process.execArgv = options.filter((option) => option !== `--require=${__filename}`);

function patterns(order) {
  const titles = order.selection.map((key) => key.slice(file.length + 1));
  const exactly = (title) => `--test-name-pattern=^${title.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}$`;
  return titles.includes("") ? [] : titles.map(exactly);
}

beforeEach((test) => fileRun.startTest(file, test.name));

afterEach((test) => {
  fileRun.endTest(file, test.name);
  if (test.error) fileRun.fail(file, test.name);
  if (fileRun.isDecided) exit(1);
});

process.on("exit", (code) => {
  if (code || process.exitCode) fileRun.fail(file);
  fileRun.finish([file]);
  if (!fileRun.isOrdinary) return;
  for (const order of orders(file, { warm: false })) {
    inNewProcess(order, [...options, `--require=${__filename}`, ...patterns(order)], words, start);
  }
});
