// The log that all processes of a test command share, and that mutant_log.py reads.
"use strict";
// Taken now, since tests that share this process may mock them.
const { fstatSync, openSync, readSync, writeSync } = require("fs");
const { parse, stringify } = JSON;

const descriptor = openSync(require("path").join(__dirname, "log.jsonl"), "a+");
const known = [];
let position = 0;

function append(entry) {
  writeSync(descriptor, stringify(entry) + "\n");
}

// The entries of one kind, oldest first.
function read(kind) {
  const fresh = Buffer.alloc(fstatSync(descriptor).size - position);
  readSync(descriptor, fresh, 0, fresh.length, position);
  const end = fresh.lastIndexOf("\n") + 1;
  position += end;
  for (const line of fresh.toString("utf8", 0, end).split("\n")) if (line) known.push(parse(line));
  return known.filter((entry) => entry.kind === kind);
}

module.exports = { append, read };
