// Makes Vitest use vitest-runner.mjs. It is a reporter because those are given the settings before any test runs.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const RUNNER = fileURLToPath(new URL("./vitest-runner.mjs", import.meta.url));

export default class Reporter {
  onInit(vitest) {
    if (parseInt(vitest.version || 0) < 4) {
      process.env.PLANPROOF_VITEST_RUNNER = createRequire(realpathSync(process.argv[1])).resolve("@vitest/runner");
    }
    for (const project of vitest.projects) {
      const { config } = project;
      config.runner ||= RUNNER;
      // For an environment such as jsdom, Vite reads only the files that it would serve to a browser.
      (project.vite || project.server).config.server.fs.allow.push(RUNNER);
      if (config.typecheck) config.typecheck.enabled = false;
    }
  }
}
