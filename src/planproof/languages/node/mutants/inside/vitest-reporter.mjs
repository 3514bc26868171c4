// Makes Vitest use vitest-runner.mjs. It is a reporter because those are given the settings before any test runs.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export default class Reporter {
  onInit(vitest) {
    if (parseInt(vitest.version || 0) < 4) {
      process.env.PLANPROOF_VITEST_RUNNER = createRequire(realpathSync(process.argv[1])).resolve("@vitest/runner");
    }
    for (const { config } of vitest.projects) {
      config.runner ||= fileURLToPath(new URL("./vitest-runner.mjs", import.meta.url));
      if (config.typecheck) config.typecheck.enabled = false;
    }
  }
}
