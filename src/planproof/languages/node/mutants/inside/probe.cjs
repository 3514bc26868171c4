// What the instrumented source calls. A site is a mutant's number, or the path of a file that has just loaded.
"use strict";
const log = require("./log.cjs");

// In a process that a test has started, the variable tells which run it belongs to.
function inherited() {
  const { id = null, mutant = null } = JSON.parse(process.env.PLANPROOF_FILE_RUN || "{}");
  const seen = new Set();
  return {
    reach(site) {
      if (!seen.has(site)) log.append({ kind: "outside", run: id, site });
      seen.add(site);
      return site === mutant;
    },
  };
}

let listener = inherited();

module.exports = {
  // Notes that a site was reached, and says whether its mutant is switched on.
  reach: (site) => listener.reach(site),
  listen(next) {
    listener = next || { reach: () => false };
  },
};
