const js = require("@eslint/js");
const globals = require("globals");

// The scripts that are older than this check. Every other one is linted.
const older = "{api,app,dom,format,parts,pages/{approvals,autopilot,conversations,deliveries,health,memory,people,persona,schedules,spend,tasks}}";

module.exports = [
  { ignores: [`gateway/internal/frontends/web/assets/${older}.js`] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
