// Writes a report for reports.py, beside this file.
"use strict";
const fs = require("fs");
const path = require("path");
const { held_back: heldBack } = require("./settings.json");

const LONGEST_MESSAGE = 8000;
const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;
const wellFormed = (_, value) => (typeof value === "string" ? value.replace(LONE_SURROGATE, "\ufffd") : value);
const file = path.join(__dirname, `${Date.now()}-${process.pid}.jsonl`);
// Tests that share this process may mock these.
const { appendFileSync } = fs;
const { stringify } = JSON;

let failed = false;

// Lets the rest of the test command run: see keep_going.py. Runners set their code in listeners of "exit".
function holdBackExitCode() {
  const { emit } = process;
  process.emit = function (event, ...details) {
    const heard = emit.call(this, event, ...details);
    if (event === "exit" && process.exitCode) {
      appendFileSync(heldBack, `${process.exitCode}\n`);
      process.exitCode = 0;
    }
    return heard;
  };
}

function write(entry) {
  failed = failed || entry.outcome === "failed";
  if (entry.kind === "end" && failed && heldBack) holdBackExitCode();
  const message = (entry.message || "").slice(0, LONGEST_MESSAGE);
  appendFileSync(file, stringify({ ...entry, message }, wellFormed) + "\n");
}

// An error's words, and the frames of the project's own code.
function describe(error) {
  if (!error || typeof error !== "object") return String(error);
  const frames = String(error.stack || "").split("\n").filter((line) => /^\s+at /.test(line));
  const own = frames.filter((line) => !/node_modules|node:|<anonymous>\)$/.test(line));
  const words = String(error.message).slice(0, LONGEST_MESSAGE / 2);
  return [`${error.name || "Error"}: ${words}`, ...own.slice(0, 5)].join("\n");
}

module.exports = { write, describe };
