// A Vitest reporter. It reads the task tree, which is alike in all versions.
import { createRequire } from "node:module";

const { write, describe } = createRequire(import.meta.url)("./report.cjs");

const isAssertion = (error) =>
  /Assertion|JestExtend/.test(error.name) || Boolean(error.diff) || /^(Snapshot|expect)/.test(error.message);
const told = (errors) => errors.map((error) => [describe(error), error.diff].filter(Boolean).join("\n")).join("\n\n");
// Early versions keep one `error`.
const errorsOf = ({ result }) => (result && (result.errors || (result.error && [result.error]))) || [];

function failure(errors) {
  const cause = errors.some((error) => isAssertion(Object(error))) ? "assertion" : "crash";
  return { outcome: "failed", cause, message: told(errors) };
}

// `broken` holds the errors of the enclosing groups' hooks, for which Vitest skips their tests.
function visit(task, place, titles, broken) {
  const errors = errorsOf(task);
  if (task.tasks) {
    for (const inner of task.tasks) visit(inner, place, [...titles, inner.name], [...broken, ...errors]);
    if (errors.length) write({ ...place, titles, ...failure(errors), ...(task.tasks.length ? {} : { cause: "load" }) });
    return;
  }
  const state = task.result && task.result.state;
  const test = { ...place, titles, name: task.name };
  if (state === "fail") write({ ...test, ...failure(errors) });
  else if (state === "pass") write({ ...test, outcome: task.fails ? "skipped" : "passed" });
  else if (broken.length && task.mode !== "todo") write({ ...test, ...failure(broken) });
  else if (["skip", "todo"].includes(state || task.mode)) write({ ...test, outcome: "skipped" });
}

export default class Reporter {
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) {
      const project = file.projectName ? [`[${file.projectName}]`] : [];
      visit(file, { owner: file.filepath, file: file.filepath }, project, []);
    }
    for (const error of errors) {
      const file = error.VITEST_TEST_PATH;
      write({ owner: file || process.cwd(), file, titles: ["(unhandled error)"], ...failure([error]) });
    }
    write({ kind: "end" });
  }
}
